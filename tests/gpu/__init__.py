"""Checks of the GPU path. docs/gpu.md says what each needs."""

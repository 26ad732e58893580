"""Checks of the GPU path. docs/architecture.md says what each needs."""

"""Time training and prediction against other libraries: python -m tests.benchmarks.speed"""

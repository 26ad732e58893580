"""The published tasks of docs/results.md."""

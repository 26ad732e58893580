"""Compare designs."""


class Comparison:
    """Several designs' runs."""

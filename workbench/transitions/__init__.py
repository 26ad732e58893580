"""Transition systems, their oracles and traces, and the models that are built on them."""

"""The Neural Transducer (Jaitly and others 2016), which answers while its input is arriving."""

from workbench.transitions.transducer.model import Transducer

__all__ = ["Transducer"]

from .api import train as train

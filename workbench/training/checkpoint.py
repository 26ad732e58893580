"""A checkpoint is a saved model that also holds the state of its run."""

import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from workbench.model import saving
from workbench.training.examples import Examples
from workbench.training.options import Options
from workbench.training.protocol import Trainable
from workbench.training.schedule import Schedule

# These may differ when a run is resumed. All other options must be the same.
FREE = ("epochs", "patience", "diagnose", "tensorboard", "distributed")
OWN = ("checkpoint", "checkpoint_seconds", "resume")


class Checkpoint:
    """The file of one run. It refuses to replace, or to resume, that of a different run."""

    def __init__(self, model: Trainable, examples: Examples, options: Options) -> None:
        self.path = Path(options.checkpoint or "").expanduser().absolute()
        if self.path.is_dir():
            raise IsADirectoryError(f"checkpoint names a file, and {self.path} is a folder.")
        if self.path.exists() and not options.resume:
            raise FileExistsError(
                f"{self.path} already exists. Pass resume=True to go on from it, or choose "
                "another checkpoint file."
            )
        self._is_ours = self.path.exists()
        self._model: Any = model
        self._seconds = options.checkpoint_seconds
        self._written = time.monotonic()
        self._identity = _settings(options) | examples.digests()

    @property
    def due(self) -> bool:
        return time.monotonic() - self._written >= self._seconds

    def write(self, state: dict[str, Any]) -> None:
        if not self._is_ours and self.path.exists():
            raise FileExistsError(
                f"Something else has written {self.path} since this run was made, and it is left "
                "as it is. Choose another checkpoint file."
            )
        tensors: dict[str, torch.Tensor] = {}
        packed = {"identity": self._identity, "run": _pack(state, tensors)}
        saving.write(self.path, self._model, tensors=tensors, state=packed)
        self._is_ours, self._written = True, time.monotonic()

    def read(self) -> dict[str, Any]:
        """Put the saved weights into the model, and return the state of the run."""
        device = self._model.device
        saved, tensors, state = saving.read(self.path, design=self._model.design, device=device)
        if "run" not in state:
            raise saving.LoadError(f"{self.path} is a saved model, with no run in it to resume.")
        # An option that is newer than the file had its default.
        identity = _settings(Options()) | state["identity"]
        for name, now in self._identity.items():
            if identity[name] != now:
                change = "differs" if "data" in name else f"was {identity[name]}, not {now}"
                raise ValueError(f"{self.path} is from another run: its {name} {change}.")
        if _symbols(saved) != _symbols(self._model):
            raise ValueError(f"{self.path} is from another run: its model has other vocabularies.")
        self._model.load_state_dict(saved.state_dict())
        return _unpack(state["run"], {key: value.to(device) for key, value in tensors.items()})


def _settings(options: Options) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return [[str(key), plain(each)] for key, each in value.items()]
        if isinstance(value, np.generic):
            return value.item()
        return value.text if isinstance(value, Schedule) else value

    kept = {name: plain(value) for name, value in vars(options).items() if name not in FREE + OWN}
    # A torch optimizer is known by its name.
    text = json.dumps(kept, default=lambda value: getattr(value, "__name__", type(value).__name__))
    return json.loads(text)


def _symbols(model: Any) -> dict[str, Any]:
    return {path: (known.values, known.counts) for path, known in model.vocabularies.items()}


def _pack(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    """Move the tensors out of nested dicts and lists, leaving what JSON can hold."""
    if isinstance(value, torch.Tensor):
        key = str(len(tensors))
        tensors[key] = value.detach().to("cpu", copy=True).contiguous()
        return {"$tensor": key}
    if isinstance(value, Mapping):
        return {key: _pack(each, tensors) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(each, tensors) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    if isinstance(value, list):
        return [_unpack(each, tensors) for each in value]
    if not isinstance(value, dict):
        return value
    if "$tensor" in value:
        return tensors[value["$tensor"]].clone()
    return {key: _unpack(each, tensors) for key, each in value.items()}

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
from workbench.training.rules import update_for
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
        self._options = options
        self._scores = [] if examples.dev is None else [f"dev_{model.metric}"]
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
        if not isinstance(state, dict) or "run" not in state:
            raise saving.LoadError(f"{self.path} is a saved model, with no run in it to resume.")
        damaged = saving.LoadError(f"{self.path} is damaged: the state of its run is not whole.")
        if not isinstance(state.get("identity"), dict):
            raise damaged
        # An option that is newer than the file had its default.
        identity = _settings(Options()) | state["identity"]
        for name, now in self._identity.items():
            if identity.get(name) != now:
                change = "differs" if "data" in name else f"was {identity[name]}, not {now}"
                raise ValueError(f"{self.path} is from another run: its {name} {change}.")
        if _symbols(saved) != _symbols(self._model):
            raise ValueError(f"{self.path} is from another run: its model has other vocabularies.")
        try:
            # The log's losses are float64, which not every device can hold.
            run = {
                part: _unpack(packed, tensors, "cpu" if part == "log" else device)
                for part, packed in state["run"].items()
            }
            _check_run(run, self._model.state_dict(), self._options, self._scores)
        except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
            raise damaged from error
        self._model.load_state_dict(saved.state_dict())
        return run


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


def _check_run(
    run: Any, weights: Mapping[str, torch.Tensor], options: Options, scores: list[str]
) -> None:
    """Raise unless every part has its form. The update kernels trust the shapes of their states."""

    def require(*conditions: Any) -> None:
        if not all(conditions):
            raise ValueError("a part of the run has another form")

    def numbers(values: Any) -> bool:
        return all(type(n) is float or (type(n) is int and 0 <= n < 2**63) for n in values)

    def fits(name: str, tensor: torch.Tensor) -> bool:
        return (tensor.shape, tensor.dtype) == (weights[name].shape, weights[name].dtype)

    losses, epochs, seconds = run["log"]
    require(losses.ndim == 1, losses.is_floating_point(), type(epochs) is list, numbers([seconds]))
    columns = {"epoch", "loss", "seconds", *scores}
    require(*(columns <= row.keys() and numbers(row.values()) for row in epochs))
    optimizer = run["optimizer"]
    trained = {*optimizer["dense"], *optimizer.get("states", ())}
    require(type(optimizer["dense"]) is list, trained <= weights.keys())
    epoch, best, merit = run["best"]
    require(type(merit) is list, len(merit) == 2, all(type(part) is float for part in merit))
    require(
        epoch is None
        or (type(epoch) is int and 0 < epoch <= len(epochs) + 1 and trained <= {*best})
    )
    require(*(fits(*item) for item in best.items()))
    if isinstance(options.optimizer, str):
        count = update_for(options.optimizer, lagging=False).states
        for name, states in optimizer["states"].items():
            require(len(states) == count, *(fits(name, state) for state in states))
    if options.average:
        lags, scale = optimizer["average"]
        require(numbers([scale]), scale > 0, trained <= {*lags}, *(fits(*i) for i in lags.items()))
    if options.max_change or options.block_max_change:
        bites, smallest = optimizer["max_change"]
        require(bites.ndim == 1, bites.shape == smallest.shape)
        require(bites.dtype == torch.int64, smallest.dtype in (torch.float32, torch.float64))
    if "random" in run:
        torch.Generator().set_state(run["random"][0].cpu())
        require(*(state.dtype == torch.uint8 for state in run["random"]))
    if "diagnosis" in run:
        silent, found, checked = (run["diagnosis"][key] for key in ("silent", "found", "checked"))
        require(numbers([checked]), *(isinstance(name, str) for name in silent))
        for findings in found.values():
            for kind, block, message, advice in findings:
                require(*(isinstance(text, str) for text in (kind, block or "", message, advice)))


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


def _unpack(value: Any, tensors: dict[str, torch.Tensor], device: Any) -> Any:
    if isinstance(value, list):
        return [_unpack(each, tensors, device) for each in value]
    if not isinstance(value, dict):
        return value
    if "$tensor" in value:
        return tensors[value["$tensor"]].to(device, copy=True)
    return {key: _unpack(each, tensors, device) for key, each in value.items()}

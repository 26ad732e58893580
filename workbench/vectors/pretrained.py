"""Frozen word features from a Hugging Face encoder. They depend on the whole sentence."""

import os
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from workbench import onednn

from .sentences import sentences

Features = NDArray[np.float32]
Sentence = tuple[str, ...]

CACHE_BYTES = 2**30  # for each encoder; the sentences used longest ago go first
MAX_WINDOW = 512  # pieces
_PIECES_PER_BATCH = 2048
_SENTENCES_PER_PASS = 2048


class WordFeatures:
    """Give each word the mean of the encoder's states over that word's pieces.

    `name` is a model on the Hugging Face Hub, or a folder. Only safetensors weights are loaded,
    and a model's own code is never run. The states are those after `layer` layers, by default
    all. A sentence too long for the encoder is read in overlapping windows. A word that the
    tokenizer drops entirely gets zeros.
    """

    def __init__(
        self, name: str | os.PathLike[str], device: str | None = None, *, layer: int | None = None
    ) -> None:
        self.name, self.device, self.layer = os.fspath(name), device, layer

    @property
    def _encoder(self) -> "_Encoder":
        # Not kept here, so that copies of a model share one encoder and one cache.
        device = self.device or ("cuda" if torch.cuda.is_available() else "cpu")
        return _load(self.name, device, self.layer)

    @property
    def width(self) -> int:
        return self._encoder.width

    def __call__(self, data: Iterable[Any]) -> list[Features]:
        """Return an array of [words, width] for each tree or list of words."""
        return self._encoder.features([tuple(words) for words in sentences(data)])

    def __repr__(self) -> str:
        layer = "" if self.layer is None else f", layer={self.layer}"
        return f"WordFeatures({self.name!r}{layer})"


class _LinearByOneDnn(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_plain_linear = func is torch.nn.functional.linear and not kwargs
        return onednn.linear(*args) if is_plain_linear else func(*args, **(kwargs or {}))


def _weights(transformers: Any, name: str) -> Any:
    """Load a model, without the warnings about its pooler and heads, which are not used here."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        # Loading draws random numbers for unused layers, which must not shift a seeded run.
        with torch.random.fork_rng(devices=[]):
            model, report = transformers.AutoModel.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True, output_loading_info=True
            )
    finally:
        transformers.logging.set_verbosity(verbosity)
    unused = ("pooler.", "decoder.")
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise ValueError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model


class _Encoder:
    def __init__(self, name: str, device: str, layer: int | None) -> None:
        try:
            import transformers
        except ImportError as error:
            raise ImportError(
                'Pretrained features need transformers: pip install "tree-workbench[pretrained]"'
            ) from error
        model = _weights(transformers, name)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, add_prefix_space=True, split_special_tokens=True
        )
        if not self._tokenizer.is_fast:
            raise ValueError(f"{name} has no fast tokenizer, which is needed to find its words")
        config = model.config
        if layer is not None and layer not in range(config.num_hidden_layers + 1):
            raise ValueError(
                f"{name} has {config.num_hidden_layers} layers, so layer cannot be {layer!r}."
            )
        encoder = model.get_encoder() if config.is_encoder_decoder else model
        self._model = encoder.to(device, torch.float32).eval()
        self._device, self._layer = device, layer
        self.width: int = config.hidden_size
        # RoBERTa keeps two of its positions for itself.
        positions = getattr(config, "max_position_embeddings", -1) - 2
        limits = MAX_WINDOW, self._tokenizer.model_max_length, positions
        self._window = min(limit for limit in limits if limit > 0)
        self._cache: OrderedDict[Sentence, Features] = OrderedDict()
        self._cached_bytes = 0
        self._lock = threading.Lock()

    def features(self, wanted: list[Sentence]) -> list[Features]:
        with self._lock:
            new = [sentence for sentence in dict.fromkeys(wanted) if sentence not in self._cache]
            for start in range(0, len(new), _SENTENCES_PER_PASS):
                part = new[start : start + _SENTENCES_PER_PASS]
                for sentence, features in zip(part, self._compute(part), strict=True):
                    self._cache[sentence] = features
                    self._cached_bytes += features.nbytes
            for sentence in wanted:
                self._cache.move_to_end(sentence)
            found = [self._cache[sentence].copy() for sentence in wanted]
            while self._cached_bytes > CACHE_BYTES:
                self._cached_bytes -= self._cache.popitem(last=False)[1].nbytes
            return found

    def _compute(self, part: list[Sentence]) -> list[Features]:
        sums = [np.zeros((len(sentence), self.width), np.float32) for sentence in part]
        pieces = [np.zeros((len(sentence), 1), np.float32) for sentence in part]
        for length, windows in self._windows_by_length(part).items():
            size = max(1, _PIECES_PER_BATCH // length)
            for start in range(0, len(windows), size):
                batch = windows[start : start + size]
                states = self._states([ids for _, ids, _ in batch])
                for (sentence, _, words), rows in zip(batch, states, strict=True):
                    np.add.at(sums[sentence], words[words >= 0], rows[words >= 0])
                    np.add.at(pieces[sentence], words[words >= 0], 1)
        for total, count in zip(sums, pieces, strict=True):
            total /= np.maximum(count, 1)
        return sums

    def _windows_by_length(self, part: list[Sentence]) -> dict[int, list[tuple[int, Any, Any]]]:
        """Group (sentence, piece ids, each piece's word or -1) so that no batch needs padding."""
        encoded = self._tokenizer(
            [list(sentence) or [""] for sentence in part],
            is_split_into_words=True,
            truncation=True,
            max_length=self._window,
            stride=self._window // 4,
            return_overflowing_tokens=True,
        )
        groups = defaultdict(list)
        for window, sentence in enumerate(encoded["overflow_to_sample_mapping"]):
            ids = encoded["input_ids"][window]
            if ids and part[sentence]:
                words = [-1 if word is None else word for word in encoded.word_ids(window)]
                groups[len(ids)].append((sentence, ids, np.array(words)))
        return groups

    def _states(self, rows: list[list[int]]) -> Features:
        ids, inner = torch.tensor(rows, device=self._device), self._layer is not None
        products = _LinearByOneDnn() if ids.is_cpu and onednn.is_faster() else nullcontext()
        with torch.inference_mode(), products:
            mask = torch.ones_like(ids)
            output = self._model(input_ids=ids, attention_mask=mask, output_hidden_states=inner)
        states = output.hidden_states[self._layer] if inner else output.last_hidden_state
        return states.cpu().numpy()


_load = lru_cache(maxsize=4)(_Encoder)

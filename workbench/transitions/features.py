"""The blocks that bring a component its inputs: fixed features, and links to layers."""

from __future__ import annotations

from dataclasses import field
from typing import Any

import torch

from workbench.blocks import terms
from workbench.blocks.base import Block, check_width
from workbench.blocks.domains import Domain, Relation, bulk
from workbench.blocks.embeddings import Embed
from workbench.blocks.inputs import POSITIONAL
from workbench.blocks.recurrence import States
from workbench.blocks.terms import Lookup, Term, gather
from workbench.blocks.tracing import Tracing
from workbench.blocks.values import Value, bring
from workbench.blocks.vocabulary import Vocabulary, VocabularyNeed
from workbench.blocks.weights import Parameters, glorot
from workbench.transitions.language import FeatureError, Spec, read_features
from workbench.transitions.readings import NO_LABELS, TRANSLATORS, Reading
from workbench.transitions.spelling import SPELLINGS
from workbench.transitions.state import ACTIONS_REMEMBERED
from workbench.transitions.wiring import Shown, Wiring
from workbench.vectors import Vectors

_ARC_LOCATORS = ("head", "child", "sibling")


def _component(at: Tracing) -> tuple[Wiring, States]:
    if Wiring not in at.scope:
        at.fail(f"'{at.path}' is not inside a Component.", [], "List it among the features of one.")
    return at.scope[Wiring][0]


def _word_of(spec: Spec, wiring: Wiring, at: Tracing) -> Reading | None:
    """Where a feature is, whatever it reads there."""
    if not spec.locators:
        return None
    parser = None
    if any(name in _ARC_LOCATORS for name, _ in spec.locators):
        parser = _provider("relation", spec, wiring, at).name
    return Reading(Spec(spec.locators, ("focus", 0)), parser=parser)


def _provider(column: str, spec: Spec, wiring: Wiring, at: Tracing) -> Wiring:
    if (found := wiring.latest(column)) is None:
        what, advice = "arcs", "Put it in a parser, or in a component after one."
        if column == "tag":
            what = "tags"
            advice = "Put a tagger before it, or read the data's own tags with given_tags=True."
        at.fail(f"'{at.path}' reads {spec.name}, but nothing has predicted {what} yet.", [], advice)
    return found


class Fixed(Block):
    """Embed features, such as "input.word stack.word", in one shared table, and join them.

    All of them read the same kind of value. `vectors`, `freeze` and `min_count` are as in Embed.
    """

    encloses = True
    features: str
    width: int | None = field(default=None, metadata=POSITIONAL)
    vectors: Vectors | None = None
    freeze: bool = False
    min_count: int = 1

    def __post_init__(self) -> None:
        first = self.specs[0].value
        for spec in self.specs:
            kind, number = spec.value
            problem = None
            if kind == "focus":
                problem = "focus is a word's place, which only Linked can use. Try word or tag."
            elif kind != first[0] or (number != first[1] and kind in ("prefix", "suffix")):
                problem = "The features of one Fixed share a table. Give this kind its own Fixed."
            elif kind == "last-action" and number >= ACTIONS_REMEMBERED:
                problem = f"last-action takes a number below {ACTIONS_REMEMBERED}."
            elif self.vectors is not None and kind not in SPELLINGS:
                problem = "Pretrained vectors are for words and their parts."
            if problem:
                raise FeatureError(problem, self.features, spec.place)
        if self.vectors is None and self.width is None:
            raise ValueError(f"Fixed needs a width, as in Fixed({self.features!r}, 64).")
        self.parts()  # checks the other arguments

    @property
    def specs(self) -> tuple[Spec, ...]:
        return read_features(self.features)

    @property
    def title(self) -> str:
        kind, number = self.specs[0].value
        return f"{kind}{number}" if kind in ("prefix", "suffix") else kind

    def parts(self) -> list[Block]:
        options: dict[str, Any] = {"freeze": self.freeze, "min_count": self.min_count}
        return [Embed(width=self.width, vectors=self.vectors, **options)]

    def trace(self, given: Value, at: Tracing) -> Value:
        wiring, _ = _component(at)
        kind, tokens = self.specs[0].value[0], wiring.tokens
        from_data = kind in SPELLINGS or (kind == "tag" and tokens.lexicon["given_tags"])
        embedded: dict[Any, Term] = {}
        parts = []
        for spec in self.specs:
            word, value, read = _word_of(spec, wiring, at), None, None
            if from_data and word:
                # Pretrained vectors know numbers as they are written.
                as_written = self.vectors is not None and kind in ("word", "lcword")
                read = ("as-written", 0) if as_written else spec.value
                if read not in embedded:
                    embedded[read] = at.on(tokens.domain).call(0, tokens.values(read))
                parts.append(gather(embedded[read], wiring.link(word)))
            else:
                value, size = self._numbered(spec, word, wiring, at)
                parts.append(self._look_up(value, size, wiring, at))
            wiring.shown[at.path, spec] = Shown(
                spec, word, value, None, read, at.site.parts[0].path
            )
        return bring(terms.concat(parts), wiring.steps, at.domain)

    def _numbered(
        self, spec: Spec, word: Reading | None, wiring: Wiring, at: Tracing
    ) -> tuple[Reading, int]:
        """A value that depends on earlier actions, and how many there can be."""
        if word:
            source = _provider("tag" if spec.value[0] == "tag" else "relation", spec, wiring, at)
            reading = Reading(spec, source.name, parser=word.parser)
            return reading, len(NO_LABELS) + len(source.actions.labels)
        if spec.value[0] == "last-action":
            return Reading(spec, wiring.name), 1 + len(wiring.actions)
        return Reading(spec), 1

    def _look_up(self, reading: Reading, size: int, wiring: Wiring, at: Tracing) -> Term:
        assert self.width is not None
        path, width = at.site.parts[0].path, self.width

        def make(generator: torch.Generator, _: Any) -> Parameters:
            return Parameters(weight=0.1 * torch.randn(size + 1, width, generator=generator))

        at.graph.makers.setdefault(path, ((size, width), make))
        values = wiring.column(reading)
        vocabulary = Vocabulary(list(range(size)), [])
        at.graph.vocabularies.append(VocabularyNeed(path, values, lambda _: vocabulary))
        ids = Relation(values, Domain(), shrinks=True)
        wiring.lookups[ids] = reading
        return gather(Term("lookup", ids.target, (width,), detail=Lookup(path, ids)), ids)


def find_layer(name: str, layers: dict[str, Term], component: str, at: Tracing) -> Term:
    """A layer by its path within the component, or by the end of that path if only one has it."""
    ending = [path for path in layers if path.endswith(f"/{name}")]
    if name not in layers and len(ending) != 1:
        has = "several such layers" if ending else "no such layer"
        advice = f"Its layers are {ending or list(layers)}. Add one with `.named({name!r})`."
        at.fail(f"a link reads {name!r}, but '{component}' has {has}.", [], advice)
    return layers[name if name in layers else ending[0]]


class Linked(Block):
    """Read a layer of this component or an earlier one, at the steps that features lead to.

    `features` give words ("stack.focus input.focus") or a number ("constant(1)"), and `translator`
    turns each into a step of `source`. By default a word leads to the latest step that shifted it
    or gave it a dependent, and number k to the step k before the last. Without a step, the link
    reads zeros. With `width`, each is projected, together with a bit that says it is missing.
    """

    source: str
    layer: str = field(default="output", metadata=POSITIONAL)
    features: str = field(default="constant", metadata=POSITIONAL)
    translator: str | None = None
    width: int | None = None

    def __post_init__(self) -> None:
        for spec in read_features(self.features):
            if spec.value[0] not in ("focus", "constant", "bias"):
                problem = "A link follows a word's place or a number: end it in focus or constant."
                raise FeatureError(problem, self.features, spec.place)
        if self.translator not in (None, "parent", *TRANSLATORS):
            raise ValueError(
                f"There is no translator {self.translator!r}. Use one of {TRANSLATORS}."
            )
        if self.width is not None:
            check_width(self, self.width)

    def _translator(self, spec: Spec) -> str:
        if self.translator is None:
            return "shift-reduce-step" if spec.locators else "history"
        return TRANSLATORS[-1] if self.translator == "parent" else self.translator

    def trace(self, given: Value, at: Tracing) -> Value:
        wiring, states = _component(at)
        if self.source == wiring.name:
            layer = at.on(wiring.steps).tensor(states[self.layer])
        elif self.source in wiring.earlier:
            layer = find_layer(self.layer, wiring.earlier[self.source].layers, self.source, at)
        else:
            problem = f"'{at.path}' links to {self.source!r}, which has not run by then."
            at.fail(problem, [], f"It can link to {[*wiring.earlier, wiring.name]}.")
        parts = []
        for spec in read_features(self.features):
            word = _word_of(spec, wiring, at)
            reading = Reading(
                spec, self.source, self._translator(spec), word.parser if word else None
            )
            link = wiring.link(reading)
            found = gather(layer, link)
            parts.append(found if self.width is None else self._projected(found, link, at))
            wiring.shown[at.path, spec] = Shown(spec, word, reading, self.layer)
        return bring(terms.concat(parts), wiring.steps, at.domain)

    def _projected(self, found: Term, link: Relation, at: Tracing) -> Term:
        assert self.width is not None
        width = self.width

        def make(generator: torch.Generator, _: Any) -> Parameters:
            weight = glorot(generator, width, found.width + 1)
            return Parameters(weight=weight[:, :-1].clone(), missing=weight[:, -1].clone())

        at.weights(found.shape, make)
        missing = terms.numbers(bulk(lambda index: index < 0, link.index))
        instead = Term("weight", found.domain, (width,), detail=f"{at.path}.missing")
        projected = terms.affine(found, width, f"{at.path}.weight", None)
        return terms.total([projected, terms.scale(instead, missing)])

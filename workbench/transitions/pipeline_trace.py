"""Trace a pipeline on one sentence: decode it as usual, then replay and describe each step."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from workbench.blocks.errors import DataError
from workbench.blocks.vocabulary import UNKNOWN
from workbench.model.recording import compute
from workbench.transitions import describing
from workbench.transitions.beam import Search
from workbench.transitions.decoding import Decoding, among_legal
from workbench.transitions.derivations import ACTION
from workbench.transitions.readings import NO_LABELS, Scene
from workbench.transitions.sentences import annotated
from workbench.transitions.state import OUTSIDE
from workbench.transitions.trace import Feature, Forced, Link, Rival, Step, Trace, Track
from workbench.transitions.walk import Walk, has_gold
from workbench.transitions.wiring import Shown, Wiring
from workbench.trees import Tree

if TYPE_CHECKING:
    from workbench.transitions.pipeline import Pipeline


def trace_pipeline(
    pipeline: Pipeline,
    sentence: Tree,
    follow: str,
    beam: int | None,
    forced: Forced,
    pinned: Forced | None = None,
) -> Trace:
    """`pinned` actions are forced too, without being shown as such."""
    wirings = pipeline.wirings
    describing.check_traceable(sentence, forced, wirings)
    known = [name for name, w in wirings.items() if has_gold(w.actions.system, sentence)]
    can_follow = ("model", "oracle") if any(wirings[name].output for name in known) else ("model",)
    describing.check_follow(follow)
    if follow not in can_follow:
        raise DataError(f"The oracle needs a gold tree, and {sentence} has no answers in it.")
    forced = _in_full(pipeline, sentence, follow, beam, forced, pinned)
    numbers = {
        (name, step): Walk(wirings[name].actions, sentence).number(action)
        for (name, step), action in {**(pinned or {}), **forced}.items()
    }
    oracle = known if follow == "oracle" else ()
    decoding = Decoding(pipeline, [sentence], oracle, width=beam, forced=numbers)
    layers = tuple(term for wiring in wirings.values() for term in wiring.layers.values())
    values = iter(compute(pipeline, layers, decoding.encoded()))
    tracks, notes = [], []
    for wiring in wirings.values():
        activations = {layer: next(values).float().numpy() for layer in wiring.layers}
        tracks.append(_track(decoding, wiring, activations, forced))
        notes += describing.notes_on(wiring.actions.system, sentence, tracks[-1])

    def rerun(follows: str, again: Forced) -> Trace:
        # A beam would otherwise find another way to the forced step.
        ends = dict(sorted(again)) if beam else {}
        ways = ((track, track.steps[: ends.get(track.name, 0)]) for track in tracks)
        way = {
            (track.name, k): step.action for track, steps in ways for k, step in enumerate(steps)
        }
        return trace_pipeline(pipeline, sentence, follows, beam, again, way)

    return Trace(
        sentence.words,
        tracks,
        follow,
        annotated(sentence, decoding.annotations()[0]),
        gold_arcs=describing.gold_arcs(sentence),
        forced=forced,
        notes=notes,
        rerun=rerun,
        can_follow=can_follow,
    )


def _in_full(
    pipeline: Pipeline,
    sentence: Tree,
    follow: str,
    beam: int | None,
    forced: Forced,
    pinned: Forced | None,
) -> Forced:
    """Give each forced move that has no label the one that the network prefers there."""
    full: dict[tuple[str, int], str] = {}
    order = list(pipeline.wirings)
    for name, step in sorted(forced, key=lambda key: (order.index(key[0]), key[1])):
        action, actions = forced[name, step], pipeline.wirings[name].actions
        if action in actions.system.labelled and action not in actions.names:
            steps = trace_pipeline(pipeline, sentence, follow, beam, full, pinned)[name].steps
            choices = [c for each in steps[step : step + 1] for c in each.choices]
            mine = [c for c in choices if c.action.startswith(f"{action}(")]
            action = max(mine, key=lambda choice: choice.legal).action if mine else action
        full[name, step] = action
    return full


def _track(
    decoding: Decoding, wiring: Wiring, activations: dict[str, np.ndarray], forced: Forced
) -> Track:
    name, derivations, names = wiring.name, decoding.derivations, wiring.actions.names
    walk, steps = Walk(wiring.actions, derivations.trees[0]), list[Step]()
    earlier = {other: derivations.steps[other].finished for other in wiring.earlier}
    for number, action in enumerate(derivations.steps[name].columns[ACTION].tolist()):
        scene, features, links = Scene(walk.state, earlier), [], []
        for shown in wiring.shown.values():
            if shown.layer is None:
                features.append(_feature(shown, scene, wiring, decoding))
            else:
                assert shown.value is not None and shown.value.source is not None
                found = int(scene.read(shown.value)[0])
                links.append(Link(shown.spec.name, shown.value.source, found, shown.layer))
        # Decoding passes over a forced action that is illegal; the walk refuses it, and says why.
        wanted = forced.get((name, number))
        step = describing.take_step(walk, wanted or names[action], forced=wanted is not None)
        step.features, step.links = features, links
        if "logits" in activations:
            rank(step, activations["logits"][number])
        steps.append(step)
    for component, number in forced:
        if component == name and not 0 <= number < len(steps):
            raise IndexError(f"{name} has steps 0 to {len(steps) - 1}, not {number}.")
    if name in decoding.searches:
        add_rivals(steps, decoding.searches[name], names)
    track = describing.track_of(name, walk, steps)
    track.activations = activations
    return track


def _feature(shown: Shown, scene: Scene, wiring: Wiring, decoding: Decoding) -> Feature:
    node = OUTSIDE if shown.word is None else int(scene.read(shown.word)[0])
    kind, sentence = shown.spec.value[0], decoding.derivations.trees[0]
    if shown.value is not None:
        source = wiring.earlier.get(shown.value.source or "", wiring).actions
        texts = (*NO_LABELS, *source.label_names) if shown.word else ("<none>", *source.names)
        text = texts[int(scene.read(shown.value)[0])] if shown.value.source else "1"
    elif node < 0:
        text = NO_LABELS[node - OUTSIDE]
    else:
        assert shown.spelling is not None
        word = sentence.words[node]
        spell = wiring.tokens.spell
        value = sentence.tags[node] if kind == "tag" else spell([word], shown.spelling)[0]
        is_known = decoding.pipeline.vocabularies[shown.table].code(value) > UNKNOWN
        text = str(value) if is_known else f"{word if value is None else value} (unknown)"
    return Feature(shown.spec.name, text, None if node == OUTSIDE else node)


def rank(step: Step, logits: np.ndarray) -> None:
    legal = np.array([choice.legal for choice in step.choices])
    chances = softmax(among_legal(logits, legal).astype(np.float64))
    step.choices = [
        step.choices[k]._replace(probability=float(chances[k]), score=float(logits[k]))
        for k in np.argsort(-logits, kind="stable").tolist()
    ]


def add_rivals(steps: list[Step], search: Search, names: list[str]) -> None:
    best, histories = tuple(step.action for step in steps), [tuple[str, ...]()]
    for count, (step, level) in enumerate(zip(steps, search.levels, strict=False), 1):
        pairs = zip(level.parent.tolist(), level.action.tolist(), strict=True)
        histories = [(*histories[parent], names[action]) for parent, action in pairs]
        scored = zip(histories, level.total.tolist(), strict=True)
        step.rivals = [Rival(each, total, each == best[:count]) for each, total in scored]

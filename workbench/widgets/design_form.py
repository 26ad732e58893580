"""The fields that choose a design, kept in step with the session's."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets

from workbench.trees import Pairs, Treebank

from .controls import Message, heading, on_change, row
from .diagram import diagram
from .markup import tag
from .recipe import BAG_OF_WORDS, NO_TREE, Recipe, Task
from .session import Session

GIVEN_DESIGN, GIVEN_MODEL = "Design from Python", "Model from Python"
WIDEST = 4096


class DesignForm(ipywidgets.Box):
    """Sets `session.design` at each edit. `diagram` shows it, wherever the panel puts that."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.cell = ipywidgets.Dropdown(description="Cell").add_class("wb-medium")
        self.embedding, self.hidden = (
            ipywidgets.BoundedIntText(size, min=1, max=WIDEST, description=name)
            for name, size in (("Word size", Recipe.embedding), ("State size", Recipe.hidden))
        )
        self.dropout = ipywidgets.BoundedFloatText(0, max=0.95, step=0.05, description="Dropout")
        self.relations, self.tags, self.every_node = ticks = [
            ipywidgets.Checkbox(description=name, indent=False)
            for name in ("Relation embeddings", "Tag embeddings", "Label on every node")
        ]
        self.diagram = Message()
        fields = (self.cell, self.embedding, self.hidden, self.dropout)
        super().__init__([heading("Design"), row(*fields), row(*ticks)])
        self.add_class("wb-section")
        self._task = Task()
        self._given: dict[str, Any] = {}
        self._updating = False
        on_change(self._edit, *fields, *ticks)
        session.observe(lambda _: self._follow_data(), "data")
        session.observe(lambda _: self._follow_design(), "design")
        session.observe(lambda _: self._follow_model(), "model")
        self._follow_data()

    @property
    def given_model(self) -> Any:
        """The model from Python, if that is what is chosen."""
        return self._given[GIVEN_MODEL] if self.cell.value == GIVEN_MODEL else None

    @property
    def is_recipe(self) -> bool:
        return self.cell.value not in self._given

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        """Change fields, or the session, without hearing of it again."""
        self._updating = True
        try:
            yield
        finally:
            self._updating = False

    def _offer(self, chosen: str | None) -> None:
        names = [*self._task.cells, *self._given]
        with self._quietly():
            self.cell.options = names
            self.cell.value = chosen if chosen in names else names[0]
        self._edit()

    def _follow_data(self) -> None:
        examples = self.session.data and self.session.data.train
        was_parsed = self._task.parsed
        self._task = task = Task.of(examples) if isinstance(examples, Treebank | Pairs) else Task()
        with self._quietly():
            self.relations.value, self.every_node.value = task.relations, task.node_labels
        keep = task.parsed == was_parsed or self.cell.value in self._given
        self._offer(self.cell.value if keep else None)

    def _follow_design(self) -> None:
        if not self._updating and self.session.design is not None:
            self._given[GIVEN_DESIGN] = self.session.design
            self._offer(GIVEN_DESIGN)

    def _follow_model(self) -> None:
        if self.session.model_is_given:
            self._given[GIVEN_MODEL] = self.session.model
            self._offer(GIVEN_MODEL)
        else:
            self._draw()

    def _edit(self) -> None:
        if self._updating:
            return
        cell, task = self.cell.value, self._task
        usable = {
            self.embedding: True,
            self.hidden: cell != BAG_OF_WORDS,
            self.dropout: True,
            self.relations: task.relations,
            self.tags: task.tags,
            self.every_node: task.node_labels and cell not in NO_TREE,
        }
        for field, applies in usable.items():
            field.disabled = cell in self._given or not applies
        if cell in self._given:
            design = self.given_model.design if cell == GIVEN_MODEL else self._given[cell]
        else:
            ticks = (self.relations, self.tags, self.every_node)
            sizes = (self.embedding.value, self.hidden.value, self.dropout.value)
            design = Recipe(cell, *sizes, *(t.value and usable[t] for t in ticks)).design(task)
        with self._quietly():
            self.session.design = design
        self._draw()

    def _draw(self) -> None:
        design, model = self.session.design, self.session.model
        if design is None:
            return
        with self.diagram.catching():
            # Only a model knows its vocabularies, and so how large its embeddings are.
            built = model is not None and model.design == design
            picture = diagram((model if built else design).outline())
            code = tag("div", repr(design), class_="wb-code")
            self.diagram.show(tag("div", picture, code, class_="wb-design"))

"""Check a design's types and build its graph, in one walk over its blocks."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

from workbench.blocks.base import Named
from workbench.blocks.domains import Data, Domain, Form, Relation
from workbench.blocks.errors import BlockTypeError
from workbench.blocks.sites import Site
from workbench.blocks.terms import Term, constant
from workbench.blocks.values import Fields, Seq, Unknown, Value, bring, describe, terms_in

if TYPE_CHECKING:
    from workbench.blocks.heads import Output
    from workbench.blocks.vocabulary import VocabularyNeed
    from workbench.blocks.weights import Maker


@dataclass(eq=False)
class Call:
    """One place that starts steps of a recursion."""

    steps: Relation  # its index is supplied by the encoder
    arguments: list[Data]
    tensors: list[Term]
    path: str


@dataclass(eq=False)
class Graph:
    """All that tracing finds out about a design."""

    examples: Domain
    result: Value = None
    outputs: list[Output] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    makers: dict[str, tuple[Hashable, Maker]] = field(default_factory=dict)
    vocabularies: list[VocabularyNeed] = field(default_factory=list)
    dropout: dict[str, float] = field(default_factory=dict)
    named: list[tuple[str, Term]] = field(default_factory=list)
    states: list[tuple[str, Term]] = field(default_factory=list)  # what each recurrence gives
    types: dict[Site, Value] = field(default_factory=dict)
    inputs: dict[Site, Value] = field(default_factory=dict)
    origins: dict[Value, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Pass every node through Root, to see what the head would make of each.
    every_node: bool = False
    is_trial: bool = False


@dataclass(frozen=True)
class Tracing:
    """Where a block stands while it is traced."""

    site: Site
    graph: Graph
    domain: Domain
    subject: tuple[Data, Domain] | None  # the example or recursion step whose label a head reads
    scope: Mapping[Any, tuple[Any, Domain]] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.site.path

    def call(self, part: int, given: Value) -> Value:
        return replace(self, site=self.site.parts[part]).run(given)

    def run(self, given: Value) -> Value:
        self.graph.inputs[self.site] = given
        result = self.graph.types[self.site] = self.site.block.trace(given, self)
        for value in (result, *(term for _, term in terms_in(result))):
            self.graph.origins.setdefault(value, self.path)
        if type(self.site.block) is Named:
            self.graph.named += terms_in(result, self.path)
        return result

    def on(self, domain: Domain) -> Tracing:
        return replace(self, domain=domain)

    def knowing(self, values: Mapping[Any, Any]) -> Tracing:
        bound = {name: (value, self.domain) for name, value in values.items()}
        return replace(self, scope={**self.scope, **bound})

    def known(self, name: Any) -> Value:
        return bring(*self.scope[name], self.domain)

    def example(self) -> Data:
        """The example, or inside a Recursive the data of the current step."""
        if self.subject is None:
            problem = f"'{self.path}' reads the example, but its recursion passes no Python data."
            self.fail(problem, [], "Move it out of the recursion.")
        return bring(*self.subject, self.domain)

    def trial(self) -> Tracing:
        """The same place in a graph that is thrown away, to find out a recursion's widths."""
        graph = Graph(self.graph.examples, every_node=self.graph.every_node, is_trial=True)
        graph.origins.update(self.graph.origins)
        return replace(self, graph=graph)

    def weights(self, signature: Hashable, make: Maker) -> None:
        """Ask for a module at this path. A shared block must ask for the same at every use."""
        earlier, _ = self.graph.makers.setdefault(self.path, (signature, make))
        if earlier != signature:
            self.fail(
                f"the shared block '{self.path}' gets inputs of two different sizes.",
                [("one use", f"has {earlier}"), ("another", f"has {signature}")],
                "Give both the same width, or do not share this block.",
            )

    def gives(self, value: Value) -> tuple[str, str]:
        return self.graph.origins.get(value, "its input"), f"gives {describe(value)}"

    def fail(self, problem: str, sides: list[tuple[str, str]], advice: str) -> NoReturn:
        room = max((len(name) for name, _ in sides), default=0)
        table = "\n".join(f"  {name:{room}}  {what}" for name, what in sides)
        raise BlockTypeError("\n\n".join(filter(None, [problem, table, advice])), self.path)

    def refuse(self, given: Value, needs: str, advice: str = "") -> NoReturn:
        self.fail(
            f"'{self.path}' cannot take what it is given.",
            [self.gives(given), (self.path, f"needs {needs}")],
            advice or _usual_advice(given),
        )

    def tensor(self, given: Value) -> Term:
        if isinstance(given, Unknown):
            return constant(0, self.domain, None)
        return given if isinstance(given, Term) else self.refuse(given, "a tensor")

    def vector(self, given: Value) -> Term:
        term = self.tensor(given)
        if term.shape is not None and len(term.shape) != 1:
            self.refuse(given, "a vector", "Add `>> Concat()` before it to flatten the input.")
        return term

    def data(self, given: Value) -> Data:
        if not isinstance(given, Data):
            self.refuse(given, "Python data", "Put it before the blocks that make tensors.")
        return given

    def sequence(self, given: Value) -> Seq:
        if not isinstance(given, Seq):
            advice = "Make one with Map(...) over a list, Embed over a tree, or Children(...)."
            self.refuse(given, "a sequence", advice)
        return given

    def tree(self, given: Value) -> Seq:
        if not (isinstance(given, Seq) and given.domain.tree):
            advice = {
                Fields: _usual_advice(given),
                Data: 'Put `Embed("word", 100) >>` before it.',
                Seq: "Only Embed and Column on a Tree, and the cells after them, keep the tree.",
            }
            otherwise = (
                "Put it before Root or any other block that pools the nodes. If the data is a "
                "Tree that comes out of a Transform or a recursion, add `AsTree() >>` before Embed."
            )
            self.refuse(given, "a tree of vectors", advice.get(type(given), otherwise))
        return given


def _usual_advice(given: Value) -> str:
    advice = {
        Fields: "Add `>> Concat()` before it to join the parts, or `>> Get(0)` to pick one.",
        Seq: "Add `>> Root()`, `>> Sum()` or `>> Mean()` before it to get one vector.",
        Data: "Turn the data into numbers first, with Embed, OneHot, Scalar or Vector.",
    }
    return advice.get(type(given), "A head ends its branch: give this block the head's input.")


def trace(
    site: Site,
    form: Form,
    every_node: bool = False,
    prepare: Callable[[Data], Value] = lambda example: example,
) -> Graph:
    examples = Domain()
    examples.arguments.append(example := Data(examples, form=form))
    graph = Graph(examples, every_node=every_node)
    given = prepare(example)
    graph.origins[given] = "the data"
    graph.result = Tracing(site, graph, examples, (example, examples)).run(given)
    return graph

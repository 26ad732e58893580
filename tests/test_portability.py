"""What can be known on one system about the others. mypy checks the package as for Windows."""

import ast
import re
from pathlib import Path

import pytest
from llvmlite import binding

import workbench as wb
from workbench.engine import cpu_codegen, cpu_kernels, updates
from workbench.engine.recipes import Operand, Recipe, Store
from workbench.engine.statements import Expr
from workbench.engine.torch_kernels import FUNCTIONS

BINARY = ["add", "sub", "mul", "div", "equal", "unless"]
CALLED = re.compile(r"(?:\bbl\s+|\bcallq?\s+|movabsq\s+\$|:abs_g3:|adrp\s+\w+, )_*(\w+)")


@pytest.fixture(scope="module")
def recipes():
    """Those of a step of training, and one with every function."""
    found, compiled = set(), cpu_kernels.compiled
    data = wb.read_text("(1 (1 good) (0 film))")
    design = wb.Embed("word", 12) >> wb.ChildSumTreeLSTM(12) >> wb.Classify()
    with pytest.MonkeyPatch.context() as patch:
        for module in (cpu_kernels, updates):
            patch.setattr(module, "compiled", lambda recipe: found.add(recipe) or compiled(recipe))
        wb.train(wb.Model(design, data, device="cpu"), data, epochs=1, progress=False)
    value = given = Expr("load", detail=0)
    for name in FUNCTIONS:
        value = Expr(name, (value, given) if name in BINARY else (value,))
    stores = (Store(0, "max", value), Store(1, "add", value))
    assert len(found) > 5
    return [*found, Recipe((Operand(0, 12, None), Operand(0, 1, None)), ((12, stores),))]


@pytest.mark.parametrize(
    ("triple", "processor"),
    [("arm64-apple-darwin", "apple-m1"), ("x86_64-pc-windows-msvc-elf", "x86-64")],
)
def test_kernels_compile_elsewhere_and_call_only_what_every_system_has(recipes, triple, processor):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this llvmlite has no code generator for {triple}")
    machine, called = target.create_target_machine(processor, opt=2, jit=True), set()
    for recipe in recipes:
        module = binding.parse_assembly(cpu_codegen.generate(recipe, 8))
        module.triple = triple
        called |= set(CALLED.findall(machine.emit_assembly(module)))
    outside = {name for name in called if not re.match(r"lCPI|\d", name)}
    assert outside - {"chkstk"} == {"logf"}


def test_text_files_are_never_in_the_systems_own_encoding():
    unstated = []
    for path in Path(wb.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call):
                name, call = ast.unparse(node.func), ast.unparse(node)
                on_text = re.fullmatch(r"open|(?!wb\.).*\.(read_text|write_text)", name)
                if on_text and not re.search(r"encoding=|'utf-8|'[rwax]\+?b'", call):
                    unstated.append(f"{path.name}, line {node.lineno}")
    assert not unstated

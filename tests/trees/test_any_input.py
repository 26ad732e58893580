"""Whatever a file holds, reading it gives trees or a ReadError."""

import contextlib
import gzip
import io
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.trees.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CASES = Path(__file__).parents[1] / "cases" / "inputs"
PHRASES = wb.read_text("(S (A a) (B b))")[0].replace(node_labels=[1, None, 2])
TABLES = [
    b'Title\n\nid;text;label\ns1;"Good; ""very""";1,5\ns2;Bad;2\n',
    b"sent_id\tlabel\ns1\ta\ns2\tb\n",
    b"s1,1\ns2,0\n",
    b"1 ||| Good\n0 ||| Bad\n",
]
SAMPLES = [
    *(path.read_bytes() for path in sorted(CASES.iterdir()) if path.stat().st_size < 500),
    *TABLES,
    wb.Treebank([PHRASES, wb.Tree(["a"], [0], node_labels=["x"])]).to_conllu().encode(),
    b'# workbench.pair = {"label": 1, "meta": {}}\na\tX\t0\n\nb\tX\t0\n',
    b"2\t( ( ( [MAX 1 ) 2 ) ] )\n",
]
PIECES = st.sampled_from(
    [bytes([byte]) for byte in b'\t\n\r ()#_019-.,;|="[{\0\xff']
    + [b"", b"\n\n", b"9" * 30, b"# global.columns = FORM ", b"Label=", "²\u2028".encode()]
)


@st.composite
def damaged(draw, samples):
    data = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(0, 4))):
        place = draw(st.integers(0, len(data)))
        data = data[:place] + draw(PIECES) + data[place + draw(st.sampled_from([0, 1, 3, 40])) :]
    return data


def anything(samples):
    return damaged(samples) | damaged(samples) | st.lists(PIECES).map(b"".join) | st.binary()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def read_and_check(path, **options):
    """What is read must be sound: the checking constructor takes it too."""
    try:
        examples = wb.read(path, **options)
    except wb.ReadError as error:
        assert error.cause
        assert error.line is None or error.line >= 1
        return
    for tree in examples.a + examples.b if isinstance(examples, wb.Pairs) else examples:
        if tree.parents is not None:
            remade = wb.Tree.from_nodes(tree.words, tree.parents)
            assert remade.positions.tolist() == tree.positions.tolist()
        assert {len(tree.column(name)) for name in tree.column_names} == {tree.node_count}
    assert examples.summary()["skipped"] == len(examples.skipped)


@settings(max_examples=1000)
@given(
    anything(SAMPLES),
    st.none() | st.sampled_from(FORMATS),
    st.booleans(),
    st.sampled_from([None, None, "label", "tag"]),
)
def test_any_file(folder, data, format, skip_bad, label):
    (folder / "any.txt").write_bytes(data)
    read_and_check(folder / "any.txt", format=format, skip_bad=skip_bad, label=label)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", "label"])
    book.active.append(["Good", 1])
    book.save(file)
    return file.getvalue()


@given(damaged([workbook(), gzip.compress(TABLES[0], mtime=0)]))
def test_any_packed_file(folder, data):
    (folder / "packed").write_bytes(data)
    read_and_check(folder / "packed", text="text")


@given(damaged([b"a b\nc\n"]), damaged([b"2 0\n0\n"]), damaged([b"1.5\n2\n"]), st.booleans())
def test_any_parallel_files(folder, words, heads, scores, skip_bad):
    files = {"a.toks": words, "a.parents": heads, "b.toks": b"x\ny\n", "sim.txt": scores}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    read_and_check(folder, skip_bad=skip_bad)


@settings(max_examples=300)
@given(anything(TABLES), st.sampled_from([None, "label", 1]))
def test_any_label_table(folder, data, column):
    (folder / "labels.csv").write_bytes(data)
    with contextlib.suppress(wb.ReadError):
        trees = wb.read(CASES / "crlf.conllu").with_labels(folder / "labels.csv", column=column)
        assert len(trees) == 2
        assert None not in trees.labels

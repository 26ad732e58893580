"""Whatever a file holds, reading it gives trees or a ReadError."""

import contextlib
import gzip
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest

import workbench as wb
from tests.limits.fuzzing import ODD_TEXT, encoded, for_seeds, mutate_json, mutated
from workbench.trees.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CASES = Path(__file__).parents[1] / "cases" / "inputs"
PHRASES = wb.read_text("(S (A a) (B b))")[0].replace(node_labels=[1, None, 2])
TABLES = [
    b'Title\n\nid;text;label\ns1;"Good; ""very""";1,5\ns2;Bad;2\n',
    b"sent_id\tlabel\ns1\ta\ns2\tb\n",
    b"s1,1\ns2,0\n",
    b"1 ||| Good\n0 ||| Bad\n",
    b'sep=,\n,Sentence,id,label\n0,"A\nb",s1,"[1, [2]]"\n1,C,s2,"[{""a"": 1}]"\n',
]
SAMPLES = [
    *(path.read_bytes() for path in sorted(CASES.iterdir()) if path.stat().st_size < 500),
    *TABLES,
    wb.Treebank([PHRASES, wb.Tree(["a"], [0], node_labels=["x"])]).to_conllu().encode(),
    b'# workbench.pair = {"label": 1, "meta": {}}\na\tX\t0\n\nb\tX\t0\n',
    b"2\t( ( ( [MAX 1 ) 2 ) ] )\n",
]
PIECES = encoded(
    [*ODD_TEXT, "# global.columns = FORM ", "Label=", "# label = ", "1-2", "1.1", "-NONE-", "[SM"]
)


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
    try:
        text = (examples.a if isinstance(examples, wb.Pairs) else examples).to_conllu()
    except ValueError as error:
        assert "cannot" in str(error)
    else:
        assert len(wb.read_text(text, format="conll")) == len(examples)


def options(chance):
    label = chance.choice([None, None, None, "label", "tag", "Label"])
    return {"skip_bad": chance.random() < 0.5, "label": label}


def test_any_file(tmp_path):
    def check(chance):
        path = tmp_path / chance.choice(["any.txt", "any.txt", "any.csv", "any.conllu", "any.mrg"])
        path.write_bytes(mutated(chance, SAMPLES, PIECES))
        read_and_check(path, format=chance.choice([None] * 12 + [*FORMATS]), **options(chance))

    for_seeds(1500, check)


def test_any_json_in_a_comment(tmp_path):
    pairs = wb.Pairs([wb.Pair(PHRASES, PHRASES, 1.5, {"id": "1"})])
    pairs.write(path := tmp_path / "any.conllu")
    samples = [path.read_text(), wb.Treebank([PHRASES]).to_conllu()]

    def check(chance):
        lines = chance.choice(samples).split("\n")
        place = chance.choice([i for i, line in enumerate(lines) if line.startswith("# workbench")])
        key, _, text = lines[place].partition("=")
        stored = json.loads(text)
        for _ in range(chance.randint(1, 2)):
            mutate_json(chance, stored)
        name = chance.choice(["category", "word", "misc", "HEAD", "ID", "FORM", "a b", ""])
        lines[place] = f"{key}= {json.dumps(stored).replace('category', name)}"
        path.write_text("\n".join(lines))
        read_and_check(path, **options(chance))

    for_seeds(500, check)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", "label"])
    book.active.append(["Good", 1])
    book.save(file)
    return file.getvalue()


def test_any_packed_file(tmp_path):
    samples = [workbook(), gzip.compress(TABLES[0], mtime=0)]

    def check(chance):
        (tmp_path / "packed").write_bytes(mutated(chance, samples, PIECES))
        read_and_check(tmp_path / "packed", text="text")

    for_seeds(100, check)


def test_any_xml_in_a_workbook(tmp_path):
    sound = zipfile.ZipFile(io.BytesIO(workbook()))

    def check(chance):
        changed = chance.choice(sound.namelist() + ["xl/worksheets/sheet1.xml"] * 8)
        with zipfile.ZipFile(tmp_path / "any.xlsx", "w") as archive:
            for name in sound.namelist():
                data = sound.read(name).replace(b"><", b">\n<")
                archive.writestr(name, mutated(chance, [data], PIECES) if name == changed else data)
        read_and_check(tmp_path / "any.xlsx")

    for_seeds(60, check)


def test_any_parallel_files(tmp_path):
    (folder := tmp_path / "dev").mkdir()
    files = {
        "a.toks": b"a b\nc\n",
        "a.parents": b"2 0\n0\n",
        "a.rels": b"det root\nroot\n",
        "b.toks": b"x\ny\n",
        "sim.txt": b"1.5\n2\n",
        "id.txt": b"1\n2\n",
        "SICK.txt": b"pair_ID\tentailment_judgment\n1\tNEUTRAL\n",
    }

    def check(chance):
        changed = chance.sample(sorted(files), chance.randint(1, 2))
        for name, data in files.items():
            (folder / name).write_bytes(
                mutated(chance, [data], PIECES) if name in changed else data
            )
        read_and_check(folder, skip_bad=chance.random() < 0.5)

    for_seeds(200, check)


def test_any_label_table(tmp_path):
    trees = wb.read(CASES / "crlf.conllu")

    def check(chance):
        (path := tmp_path / "labels.csv").write_bytes(mutated(chance, TABLES, PIECES))
        with contextlib.suppress(wb.ReadError):
            labelled = trees.with_labels(path, column=chance.choice([None, "label", 1]))
            assert len(labelled) == 2
            assert None not in labelled.labels

    for_seeds(1000, check)


def test_half_of_an_escaped_character_is_refused():
    with pytest.raises(wb.ReadError, match="damaged"):
        wb.read_text(
            '# workbench.nodes = {"parents": null, "columns": {"a": ["\\ud800"]}}\na\tX\t0'
        )

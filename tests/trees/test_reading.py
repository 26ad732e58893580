import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.trees.strategies import WORDS, exactly, heads
from workbench.trees import conll, limits, source

CASES = Path(__file__).parents[1] / "cases" / "inputs"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))
TREE_CASES = [name for name in EXPECTED if not name.endswith(".vec")]


def row(number, word="w", head=0):
    return f"{number}\t{word}\t_\tX\t_\t_\t{head}\tdep\t_\t_\n"


def refusal(source, **options):
    with pytest.raises(wb.ReadError) as caught:
        (wb.read_text if isinstance(source, str) else wb.read)(source, **options)
    return caught.value


@pytest.mark.parametrize("disguise", ["{}", "data.txt", "data.conll.out.gz"])
@pytest.mark.parametrize("name", TREE_CASES)
def test_each_case_gives_its_outcome_whatever_it_is_called(name, disguise, tmp_path):
    path, data = tmp_path / disguise.format(name), (CASES / name).read_bytes()
    path.write_bytes(gzip.compress(data) if disguise.endswith(".gz") else data)
    if "error" in EXPECTED[name]:
        error = refusal(path)
        assert (error.path, error.line) == (str(path), EXPECTED[name]["error"]["line"])
        assert EXPECTED[name]["error"]["cause"].split()[-1].lower() in error.cause.lower()
    else:
        expected = [(tree["words"], tree.get("heads")) for tree in EXPECTED[name]["trees"]]
        trees = wb.read(path)
        assert [tree.words for tree in trees] == [words for words, _ in expected]
        assert all(
            own in (None, tree.heads) for tree, (_, own) in zip(trees, expected, strict=True)
        )


SENTENCES = st.integers(1, 12).flatmap(lambda size: st.tuples(exactly(size, WORDS), heads(size)))


@given(st.lists(SENTENCES, max_size=4), st.integers(1, 200), st.sampled_from(["\n", " \t\n\n"]))
def test_the_array_reader_finds_what_was_written_however_it_is_cut(sentences, piece, gap):
    text = gap.join("".join(map(row, range(1, 13), *sentence)) for sentence in sentences)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conll, "_PIECE_BYTES", piece)
        assert [(tree.words, tree.heads) for tree in wb.read_text(text)] == sentences
        broken = text + "\n" + row(1, head=2)
        assert refusal(broken).line == broken.count("\n")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (row(1) + row(2, head="x"), 2, 'HEAD "x"'),
        (row(1) + row(2, head=-1), 2, 'HEAD "-1"'),
        (row(1, head=2) + row(2, head=2), 2, "cycle"),
        (row(1) + row(2, word=""), 2, "empty"),
        (row(1) + row("2-3") + row(2), 2, 'ID "2-3"'),
        (row(1) + row("2.1") + row(2), 2, 'ID "2.1"'),
        (row(1) + "# text = b\n" + row(1), 2, "comment follows a word"),
        (row(1) + "\n# sent_id = 2\n\n" + row(1), 3, "no words"),
        ("# global.columns = ID HEAD\n1\t0\n", 1, "no FORM"),
        ("# global.columns = ID FORM\n1\ta\n\n# global.columns = FORM ID\nb\t1\n", 4, "changes"),
        ("(S (A a))\n(S (A a)) (B b))\n", 2, "closes nothing"),
        ("(S (A a)\n  (B ))", 2, "no word inside"),
        ("(S (A a))\nstray words\n", 2, "outside the brackets"),
        ("(S (-NONE- *))", 1, "only traces"),
        ("1\t[MAX 1 0 ]\n1\t[MAX 1 x ]\n", 2, '"x"'),
    ],
)
def test_errors_name_the_line_and_the_cause(text, line, cause):
    error = refusal(text)
    assert error.line == line
    assert str(error).startswith(f"<pasted text>, line {line}: ")
    assert cause in error.cause


def test_columns_go_by_their_names():
    tree = wb.read(CASES / "reordered-columns.conllup")[0]
    assert (tree.id, tree.tags[0], tree.relations[0], tree.lemmas[0]) == (
        "s1",
        "NOUN",
        "nsubj",
        None,
    )
    assert tree.column("DEMO:TONE") == ["1", "2", "0", "1"]
    assert wb.read(CASES / "several-roots.conll")[0].column("xpos")[:2] == ["NN", "VB"]


def test_a_comment_after_the_last_sentence_is_not_dropped_silently():
    with pytest.warns(UserWarning, match='no sentence follows "# The end"'):
        assert len(wb.read_text(row(1) + "\n# The end\n")) == 1


def test_sentences_may_have_no_heads_yet():
    trees = wb.read_text(row(1, head="_") + row(2, head="_") + "\n" + row(1))
    assert [tree.heads for tree in trees] == [None, [0]]


def test_brackets_hold_node_labels_or_categories():
    scored, named = wb.read_text("(3 (2 a) (4 (4 b) (_ c)))\n( (S (NP the dog) (VBD ran)) )")
    assert (scored.node_labels, scored.label) == ([2, 4, None, 4, 3], 3)
    assert scored.parents.tolist() == [4, 3, 3, 4, -1]
    assert named.column("category") == [None, None, "VBD", "NP", "S"]
    assert (named.tags, named.label) == ([None, None, "VBD"], None)


@pytest.mark.parametrize(
    "text",
    [
        "    1  Owls  owl  NOUN _ _ 2 nsubj _ _\n    2  hoot  hoot VERB _ _ 0 root  _ _\n",
        "1\tOwls\t_\tN\t_\t_\t2\tsub\r2\thoot\t_\tV\t_\t_\t0\troot\r",
        "# A title\n\n" + row(1, "Owls", 2).replace("\n", " \t\n") + row(2, "hoot"),
        "Owls NNS 2\nhoot VBP 0",
        "( S ( NNS Owls ) ( VBP hoot ) )",
        "( Owls hoot )",
        "*x* A header\n(S\n(NNS Owls)\n(VBP hoot))",
        "Owls hoot",
        "yes ||| Owls hoot",
        "label;text\nyes;Owls hoot",
    ],
)
def test_pasted_text_is_recognised(text):
    assert [tree.words for tree in wb.read_text(text)] == [["Owls", "hoot"]]


def test_a_sentence_may_start_with_an_aside():
    assert wb.read_text("(Really) it is.")[0].words == ["(", "Really", ")", "it", "is", "."]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\n".join([row(1, "a"), row(1, head=5), row(2), row(1, "d")]), [3, 5]),
        ("(X a)\n(S (X b)) (X b))\n(S (X c)\n(X d)", [2, 3]),
    ],
)
def test_skipping_lists_the_skipped_and_keeps_labels_in_step(text, lines):
    with pytest.warns(UserWarning, match="skipped 2 of 4"):
        trees = wb.read_text(text, skip_bad=True, label=["A", "B", "C", "D"])
    assert [(tree.words, tree.label) for tree in trees] == [(["a"], "A"), (["d"], "D")]
    assert [error.line for error in trees.skipped] == lines


def test_skipping_everything_is_still_an_error():
    assert refusal(row(2), skip_bad=True).line == 1


@pytest.fixture
def sick(tmp_path):
    files = {"id.txt": "7\n4\n", "sim.txt": "4.5\n1\n", "a.rels": "nsubj root\nroot\n"}
    files |= {"a.toks": "Owls hoot\nHush\n", "a.parents": "2 0\n0\n"}
    files |= {"b.toks": "Birds call\nShout\n", "b.parents": "2 0\n0\n"}
    (tmp_path / "dev").mkdir()
    for name, text in files.items():
        (tmp_path / "dev" / name).write_text(text)
    (tmp_path / "SICK_trial.txt").write_text("pair_ID\tentailment_judgment\n4\tNO\n7\tYES\n")
    return tmp_path / "dev"


def test_parallel_files_give_pairs_with_both_labels(sick):
    pairs = wb.read(sick)
    assert pairs[0].meta == {"id": "7", "relatedness": 4.5, "entailment": "YES"}
    assert (pairs.labels, pairs[0].a.relations) == ([4.5, 1.0], ["nsubj", "root"])
    assert wb.read(sick, label="entailment").labels == ["YES", "NO"]
    assert list(wb.read(sick / "b.toks")) == list(pairs.b)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.parents", "2 0\n"),
        ("b.parents", "2 0\n1\n"),
        ("a.rels", "a b\na b"),
        ("sim.txt", "1\nx"),
    ],
)
def test_parallel_errors_name_the_file_at_fault(sick, name, text):
    (sick / name).write_text(text)
    error = refusal(sick)
    assert (Path(error.path).name, error.line) == (name, 2)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.conllu.gz", gzip.compress(row(1).encode())[:-9], "cut short"),
        ("wide.conllu", row(1).encode("utf-16"), "not UTF-8"),
        ("prose.conllu", b"Not a treebank.\n", "should have 10 columns"),
        ("data.json", b'[{"token": ["a"]}]', "not CoNLL"),
        ("vectors.txt", b"the 0.1 -0.2 0.3 0.4 0.5\n", "not CoNLL"),
        ("book.xlsx", b"PK\x03\x04 and no more", "not an .xlsx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_not_taken_for_sentences(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    assert cause in refusal(tmp_path / name).cause
    assert "no such file" in refusal(tmp_path / "absent.conllu").cause


def test_deep_and_wide_trees_are_ordinary():
    size = 10_000
    chain = "".join(row(number, head=number - 1) for number in range(1, size + 1))
    fan = "".join(row(number, head=min(number - 1, 1)) for number in range(1, size + 1))
    trees = wb.read_text(f"{chain}\n{fan}") + wb.read_text("(2 (2 w) " * size + ")" * size)
    assert trees.summary()["max_depth"] == size + 1
    assert list(wb.read_text(trees.to_conllu())) == list(trees)


def test_past_a_limit_comes_a_refusal(tmp_path, monkeypatch):
    path = tmp_path / "big.conllu.gz"
    path.write_bytes(gzip.compress(b"\n" + b"a" * (limits.MAX_LINE_BYTES + 1), compresslevel=1))
    assert str(refusal(path)).endswith("line 2: the line is longer than the limit of 16 MiB")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    assert "limit of 1 MiB" in refusal(path).cause
    monkeypatch.setattr(limits, "MAX_NODES", 5)
    monkeypatch.setattr(conll, "_PIECE_BYTES", 100)
    for text in ("".join(map(row, range(1, 7))), row(1) * 50, "(S " * 9 + "a" + ")" * 9):
        assert "limit of 5 nodes" in refusal(text).cause
    assert "131,072 characters" in refusal("word " * 30_000).cause
    monkeypatch.setattr(limits, "MAX_TABLE_CELLS", 5)
    assert "limit of 5 cells" in refusal("text,label\n" + "a,b\n" * 5).cause
    monkeypatch.setattr(limits, "MAX_SKIPPED", 2)
    assert "limit for skipping" in refusal((row(2) + "\n") * 3, skip_bad=True).cause


def test_a_large_file_whose_lines_end_in_cr_is_not_one_long_line(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 2**20)
    monkeypatch.setattr(source, "_KEPT_UNCHECKED", 2**20)
    content = (b"a" * 999 + b"\r") * 3000
    (tmp_path / "old-mac.gz").write_bytes(gzip.compress(content))
    assert source.load(tmp_path / "old-mac.gz") == content

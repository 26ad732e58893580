import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb

CASES = Path(__file__).parents[1] / "cases" / "inputs"
PLAIN = "oak 1 2.5\nélm -3 4e-1\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="words.vec", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return wb.read_vectors(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "name",
    ["header-line", "null-like-words", "ragged-row", "unicode-space-words", "words-with-spaces"],
)
def test_awkward_files(name):
    expected = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))[f"{name}.vec"]
    path = CASES / f"{name}.vec"
    if "error" in expected:
        with pytest.raises(wb.ReadError, match=expected["error"]["cause"]) as caught:
            wb.read_vectors(path)
        assert (caught.value.path, caught.value.line) == (str(path), expected["error"]["line"])
    else:
        found = wb.read_vectors(path)
        assert {"count": len(found), "dim": found.dim, "words": found.words} == expected["vectors"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff2 2\n" + PLAIN,
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "   "),
        "\n " + PLAIN.replace("\n", " \n\n").strip(),
    ],
)
def test_other_ways_of_saving_give_the_same_vectors(read, text):
    vectors = read(text)
    assert vectors.words == ["oak", "élm"]
    assert np.array_equal(vectors.matrix, np.float32([[1, 2.5], [-3, 0.4]]))


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", None, "empty"),
        ("a 1\nb 1 2\nc 1 2\n", 1, "has 1 numbers, but should have 2"),
        (PLAIN + "ash 1 2 3\n", 3, "has 3 numbers"),
        (PLAIN + "ash 1 nan\n", 3, '"nan" is not a finite'),
        (PLAIN + "ash 1e99 1\n", 3, '"1e99" is not a finite'),
        (PLAIN + "ash 1,5 2\n", 3, '"1,5" is not a finite'),
        ("oak,1,2\nelm,3,4\n", 1, "spaces or tabs"),
        ("My vectors\n" + PLAIN, 1, "title"),
        ("3 2\n" + PLAIN, 1, "promises 3 words, but the file has 2"),
        ("2 3\n" + PLAIN, 2, "should have 3"),
        (PLAIN.encode("latin-1"), 2, "not UTF-8"),
        (b"1 2\noak " + np.float32([1, 2]).tobytes(), 2, "binary"),
        pytest.param("x" * 1_000_001, 1, "over 1,000,000", id="long line"),
    ],
)
def test_broken_files_name_line_and_cause(read, content, line, cause):
    with pytest.raises(wb.ReadError, match=cause) as caught:
        read(content)
    assert caught.value.line == line


def test_a_first_line_of_two_integers_need_not_be_a_header(read):
    assert read("1990 3\noak 4\n").words == ["1990", "oak"]


def test_the_header_may_leave_out_the_unknown_word(read):
    assert len(read(f"2 2\n{PLAIN}<unk> 0 0\n")) == 3


def test_only_the_needed_words_are_kept(read):
    text = "4 1\nthe 1\nOwl 2\nowl 3\nelm 4\n"
    for keep in (["The", "Owl"], [["The"], ["Owl"]], wb.Treebank([wb.Tree(["The", "Owl"])])):
        assert read(text, keep=keep).words == ["the", "Owl", "owl"]
    assert read(text, keep=[]).matrix.shape == (0, 1)
    assert read(text, limit=2).words == ["the", "Owl"]


def test_archives(read, tmp_path):
    packed = gzip.compress(PLAIN.encode())
    assert len(read(packed, "words.txt.gz")) == 2
    with pytest.raises(wb.ReadError, match="cannot be unpacked"):
        read(packed[:-9], "words.txt.gz")
    path = tmp_path / "words.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.txt", PLAIN)
    assert len(wb.read_vectors(path)) == 2
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.txt", "ash 1\n")
    assert wb.read_vectors(path, member="b.txt").words == ["ash"]
    with pytest.raises(wb.ReadError, match=r'"a\.txt", "b\.txt"'):
        wb.read_vectors(path)


numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
words = st.text('aé1.-# "\xa0\x85\u2028\x0c\t\n\ufeff', max_size=4)


@given(
    rows=st.lists(st.tuples(words, st.tuples(numbers, numbers)), min_size=1, max_size=4),
    format=st.sampled_from(["glove", "word2vec"]),
    name=st.sampled_from(["out.txt", "out.txt.gz"]),
)
def test_what_is_written_reads_back_exactly_or_is_refused(tmp_path_factory, rows, format, name):
    vectors, path = wb.Vectors(*zip(*rows, strict=True)), tmp_path_factory.mktemp("out") / name
    try:
        vectors.write(path, format)
    except ValueError:
        assert any(not word or set(word) & set(" \t\n\ufeff") for word in vectors.words)
        assert not path.exists()
    else:
        again = wb.read_vectors(path)
        assert again.words == vectors.words
        assert np.array_equal(again.matrix, vectors.matrix)


def test_the_text_that_is_written(tmp_path):
    vectors = wb.Vectors(["ice cream"], [[0.1, -2]])
    vectors.write(tmp_path / "a", "word2vec")
    assert (tmp_path / "a").read_bytes() == b"1 2\nice cream 0.1 -2.0\n"


def test_real_glove_vectors(data_dir):
    vectors = wb.read_vectors(data_dir / "glove-6b-50d-sst" / "glove.6B.50d.sst.txt.gz")
    assert vectors.matrix.shape == (17_754, 50)
    analogy = vectors["king"] - vectors["man"] + vectors["woman"]
    assert "queen" in vectors.nearest(analogy, 2)["word"].tolist()

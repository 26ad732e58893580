"""Any vectors, features or schedule give a result or our own error."""

import contextlib
import gzip
import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import workbench as wb
from workbench.training.patterns import matches
from workbench.transitions.language import FeatureError, read_features
from workbench.trees.words import normalised, tokenise

from .fuzzing import ODD_TEXT, encoded, for_seeds, mutated

CASES = Path(__file__).parents[1] / "cases" / "inputs"
VECTORS = [*(path.read_bytes() for path in sorted(CASES.glob("*.vec"))), b"a 1\nb 2\n", b"1 1\na 1"]
PIECES = encoded(ODD_TEXT)


def text_from(chance, samples, pieces=()):
    data = mutated(chance, [sample.encode() for sample in samples], PIECES + encoded(pieces) * 3)
    return data.decode(errors="replace")


def zipped(data, method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("é.txt"), data, method)
    return file.getvalue()


@pytest.mark.filterwarnings("error")
def test_any_vectors(tmp_path):
    def check(chance):
        name, data = "any.vec", mutated(chance, VECTORS, PIECES)
        if chance.random() < 0.3:
            name = chance.choice(["any.gz", "any.zip"])
            method = chance.choice([0, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
            data = bytearray(gzip.compress(data, mtime=0) if "gz" in name else zipped(data, method))
            data[chance.randrange(len(data))] = chance.choice([0, 1, 8, 99, 255])
        (tmp_path / name).write_bytes(data)
        options = chance.choice([{}, {}, {"limit": 2}, {"keep": ["the", "a"]}])
        with contextlib.suppress(wb.ReadError):
            vectors = wb.read_vectors(tmp_path / name, **options)
            assert vectors.matrix.shape == (len(vectors), vectors.dim)
            assert np.isfinite(vectors.matrix).all() and all(vectors.words)

    for_seeds(2000, check)


def test_any_features():
    samples = [
        "input.word stack(1).child(-1).sibling(1).label",
        'stack { word tag head { suffix(length=2):"end" } } # a remark\nlast-action(2)',
        'input(-1).token.prefix("3"):start constant(value=1) bias input.char(-1)',
    ]

    def check(chance):
        text = text_from(chance, samples, ["stack", ".head", "{", "}", "(1)", ":x", "gold-head"])
        try:
            features = read_features(text)
        except FeatureError as error:
            assert 0 <= error.place <= len(text)
        else:
            assert features and all(spec.name for spec in features)

    for_seeds(3000, check)
    with pytest.raises(TypeError, match="one text"):
        read_features(["input.word"])


def test_any_schedule():
    samples = ["0,0.3@0.75,0", "*=0,0.5,0 lstm.*=0,1@0.2,0@0.2,1", "1,0@0,1@1e-320,0@1,1"]

    def check(chance):
        text = text_from(chance, samples, ["@0.5", ",1", "=", " a*=0,1", "[", "?", "inf"])
        try:
            schedule = wb.Schedule(text)
            values = [schedule(done, "lstm.1") for done in (0, 5e-324, 0.2, 0.5, 0.99, 1)]
        except ValueError as error:
            assert re.match("In the schedule|A schedule is|No rule of", str(error))
        else:
            assert all(0 <= value <= 1 for value in values)

    for_seeds(3000, check)


def test_a_star_is_the_only_wildcard():
    def check(chance):
        pattern, path = (
            "".join(chance.choices("aab**?[]!.", k=chance.randint(0, 4))) for _ in "ab"
        )
        plain = ".*".join(map(re.escape, pattern.split("*")))
        assert matches(pattern, path) == bool(re.fullmatch(plain, path))
        assert matches(pattern, pattern.replace("*", path))

    for_seeds(1000, check)


def test_any_sentence_keeps_its_characters():
    samples = [
        "“I can't,” said Dr. O'Lee (AT&T's) :-) at 5pm.",
        "www.a.org/b_(c), a.b@c.de 👍🏽 नहीं।",
    ]

    def check(chance):
        text = text_from(chance, samples, ["n't", "'s", "''", "``", "cannot", "'tis", "&", "..."])
        words = tokenise(text)
        assert all(words) and "".join(words) == normalised(text).replace(" ", "")

    for_seeds(2000, check)

"""Under a memory cap, what is past a limit is refused and what is large but within them is read."""

import gzip
import io
import zipfile

import openpyxl

from .capped import check

MIB = 2**20
ROW = b"1\ta\t_\t_\t_\t_\t0\troot\t_\t_\n"
SETUP = "import itertools, nltk, openpyxl; wb.read_text('An owl.'); wb.read_vectors"


def packed(path, piece, times, first=b""):
    """A gzip file may be several end to end, so the piece is packed only once."""
    path.write_bytes(gzip.compress(first) + gzip.compress(piece) * times)


def workbook(path, rows, before=""):
    """A workbook whose sheet has this XML for its rows."""
    file = io.BytesIO()
    openpyxl.Workbook().save(file)
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'{before}<worksheet xmlns="{space}"><sheetData>{rows}</sheetData></worksheet>'
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, sheet if name.endswith("sheet1.xml") else old.read(name))


def cell(place, text="text"):
    return f'<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>'


def refused(words):
    return "ReadError", words


def test_trees_and_tables_past_a_limit(tmp_path):
    packed(tmp_path / "bomb.gz", b"a" * (MIB - 1) + b"\n", 4096)
    packed(tmp_path / "line.gz", b"a" * MIB, 4096, first=b"\n")
    packed(tmp_path / "lines.gz", b"\n" * MIB, 900)
    packed(tmp_path / "short.txt.gz", b"a\n" * 100_000, 21)
    packed(tmp_path / "many.conllu.gz", (ROW + b"\n") * 100_000, 21)
    packed(tmp_path / "many.mrg.gz", b"(1 a)\n" * 100_000, 21)
    packed(tmp_path / "many.toks.gz", b"a\n" * 100_000, 21)
    packed(tmp_path / "endless.conllu.gz", ROW * 100_000, 25)
    packed(tmp_path / "deep.mrg.gz", b"(1 " * 100_000, 30)
    packed(tmp_path / "deep.listops.gz", b"[MAX " * 100_000, 10, first=b"1\t")
    packed(tmp_path / "rows.csv.gz", b"a,1\n" * 100_000, 21, first=b"text,label\n")
    packed(tmp_path / "cells.csv.gz", b"ab," * 9999 + b"ab\n", 2100, first=b"text,label\n")
    packed(tmp_path / "wide.csv.gz", b"a," * 100_000, 10, first=b"text,label\n")
    packed(tmp_path / "cell.csv.gz", b"a\n" * 100_000, 5, first=b'text,label\n"')
    packed(tmp_path / "labels.txt.gz", b"1 ||| a\n" * 100_000, 21)
    with (tmp_path / "plain.conllu").open("wb") as file:
        file.truncate(2**30 + 1)

    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 3 * 2**30
    workbook(tmp_path / "far.xlsx", f'<row r="{10**12}">{cell("A1")}</row>')
    rows = (f'<row r="{row}">{cell(f"XFD{row}")}</row>' for row in range(1, 2000))
    workbook(tmp_path / "sparse.xlsx", "".join(rows))
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    laughs = f'<!DOCTYPE worksheet [<!ENTITY e0 "ha">{entities}]>'
    workbook(tmp_path / "entities.xlsx", f"<row>{cell('A1', '&e10;')}</row>", laughs)

    too_many, too_deep = refused("2,000,000 sentences"), refused("1,000,000 nodes")
    files = {
        "bomb.gz": refused("1,024 MiB unpacked"),
        "plain.conllu": refused("1,024 MiB unpacked"),
        "line.gz": refused("line 2: the line is longer than the limit of 16 MiB"),
        "lines.gz": refused("30,000,000 lines"),
        **dict.fromkeys(["short.txt.gz", "many.conllu.gz", "many.mrg.gz"], too_many),
        **dict.fromkeys(["many.toks.gz", "rows.csv.gz"], too_many),
        **dict.fromkeys(["endless.conllu.gz", "deep.mrg.gz", "deep.listops.gz"], too_deep),
        "cells.csv.gz": refused("20,000,000 cells"),
        "wide.csv.gz": refused("16,384 columns"),
        "cell.csv.gz": refused("131,072 characters"),
        "bomb.xlsx": refused("512 MiB unpacked"),
        "far.xlsx": refused("1,048,576 rows"),
        "sparse.xlsx": refused("20,000,000 cells"),
        "entities.xlsx": refused("not an .xlsx workbook that can be read"),
    }
    cases = {f"wb.read({name!r})": outcome for name, outcome in files.items()}
    for name in ("lines.gz", "labels.txt.gz", "bomb.xlsx"):
        cases[f"wb.read_text('An owl.', label={name!r})"] = files.get(name, too_many)
    cases["wb.read_text('word ' * 30_000)"] = refused("131,072 characters")
    for tree in (
        "wb.Tree(itertools.repeat('a'))",
        "wb.Tree(['a'], itertools.count())",
        "wb.Tree(['a'], tags=itertools.repeat('X'))",
        "wb.Tree.from_nodes(['a'], itertools.count(1))",
        "wb.Tree.from_nltk(doubled)",
    ):
        cases[tree] = ("ValueError", "1,000,000 nodes")
    doubled = "\ndoubled = 'a'\nfor _ in range(60): doubled = nltk.Tree('S', [doubled] * 2)"
    setup = SETUP + "; wb.read_text('1\\t[MAX 1 ]')" + doubled
    check(cases, tmp_path, setup=setup, megabytes=300)


def test_vectors_past_a_limit_or_many(tmp_path):
    row = b"a" + b" 0.5" * 300 + b"\n"
    packed(tmp_path / "bomb.gz", row * 1000, 4000)
    packed(tmp_path / "line.gz", b"1" * MIB, 4096)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", row * 20_000)
    (tmp_path / "rows.vec").write_bytes(b"%d 300\n" % 10**12 + row)
    (tmp_path / "wide.vec").write_bytes(b"0 %d\n" % 10**12)
    (tmp_path / "long.vec").write_bytes((b"a" + b" 1" * 250_000 + b"\n") * 60)
    cases = {
        "wb.read_vectors('bomb.gz')": refused("50 times its size"),
        "wb.read_vectors('bomb.zip')": refused("50 times its size"),
        "wb.read_vectors('line.gz')": refused("1,000,000 characters"),
        "wb.read_vectors('rows.vec')": refused("limits are 10,000,000 lines"),
        "wb.read_vectors('wide.vec')": refused("limits are 10,000,000 lines"),
        "wb.read_vectors('rows.vec', limit=1)": ("<Vectors: 1 words", ""),
        # 60 MB of numbers, so there is no room for a second copy.
        "wb.read_vectors('long.vec')": ("<Vectors: 60 words, 250000", ""),
    }
    check(cases, tmp_path, setup="wb.read_vectors", megabytes=110)


def test_inputs_that_would_take_quadratic_time(tmp_path):
    """Each takes a second at most, and minutes if it is scanned again from every place."""
    fragments = [
        *"a.-'(:@^_1 \u0301",
        "a.",
        "a-",
        "a@",
        "1,",
        "www.",
        "www.(",
        "\u0301\u0323",
        "a. ",
    ]
    cases = {
        f"bool(tokenise('a' + {fragment!r} * 100_000 + 'a'))": ("True", "")
        for fragment in fragments
    }
    empty_nodes = r"'1.1\tb' + '\t_' * 8 + '\n'"
    cases |= {
        r"len(wb.read_text('(a\n(a b)\n' + (' ' * 400 + '(a b)\n') * 20_000, skip_bad=True))": (
            "20001",
            "",
        ),
        f"len(wb.read_text({ROW.decode()!r} + ({empty_nodes}) * 500_000).to_conllu()) > 0": (
            "True",
            "",
        ),
        r"wb.read_text('text,label\na,a' + '\u0301' * 65_000 + '\u0323' * 65_000)": ("<Tree", ""),
        "wb.Schedule('*a' * 30 + '*b=0,1')(0, 'a' * 200)": ("ValueError", "No rule"),
        "wb.Schedule('0,' * 200_000 + '1')(1)": ("1.0", ""),
        "read_features('stack {' + ' head {' * 100_000)": ("FeatureError", "at most 20 parts"),
        "read_features('input.' + 'a' * 300_000)": ("FeatureError", "no feature called"),
        "len(read_features('input.word ' * 50_000))": ("50000", ""),
        "as_sentence('word ' * 500_000)": ("DataError", "the limit is 2,000"),
        "as_sentence('a,' * 100_000)": ("DataError", "the limit is 2,000"),
    }
    setup = """
from workbench.transitions.language import read_features
from workbench.transitions.sentences import as_sentence
from workbench.trees.words import tokenise
wb.Schedule, tokenise("owl")
"""
    check(cases, tmp_path, setup=setup, megabytes=500, seconds=10)

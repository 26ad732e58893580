"""`workbench parse`: tag and parse a file of sentences, and write CoNLL-U."""

import sys
from pathlib import Path
from typing import Any

import workbench as wb
from workbench.cli import reading_flags

STDIN = "standard input"


def add_to(commands: Any) -> None:
    parser = commands.add_parser(
        "parse",
        help="tag and parse sentences",
        description="Tag and parse sentences, and write CoNLL-U. Labels, ids and order are kept.",
        allow_abbrev=False,
    )
    parser.set_defaults(command=parse)
    add = parser.add_argument
    add("file", metavar="FILE", help="a sentence per line, a table or CoNLL-U; - reads stdin")
    add(
        "--model",
        type=Path,
        help="a saved parser, or the folder of `workbench train --task parse` "
        "(default: the bundled English parser)",
    )
    add("--out", type=Path, metavar="FILE", help="where to write (default: standard output)")
    add("--overwrite", action="store_true", help="replace --out if it exists")
    reading_flags.add_with(add)
    add("--beam", type=int, metavar="N", help="the width of the beam (default: greedy)")
    add("--device", choices=("cpu", "cuda"), help="default: cuda if there is one")


def parse(given: dict[str, Any]) -> int:
    out = given["out"] and given["out"].expanduser()
    if out and out.exists() and not given["overwrite"]:
        raise FileExistsError(f"{out} already exists: choose another --out, or add --overwrite.")
    options = reading_flags.options(given)
    if given["file"] == "-":
        sentences = wb.read_text(_standard_input(), **options)
    else:
        sentences = wb.read(given["file"], **options)
    if len(sentences) == 0:
        raise ValueError(f"{STDIN if given['file'] == '-' else given['file']} has no sentences.")
    parsed = _parser(given["model"], given["device"]).parse(sentences, given["beam"])
    if isinstance(parsed, wb.Pairs):
        parsed = parsed.interleaved()
    if out:
        parsed.write(out, format="conll")
        print(f"Wrote {len(parsed):,} sentences to {out}", file=sys.stderr)
    else:
        sys.stdout.buffer.write(parsed.to_conllu().encode())
    return 0


def _standard_input() -> str:
    from workbench.trees import limits, source

    if sys.stdin.isatty():
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        print(f"Type a sentence per line, then {end}.", file=sys.stderr)
    content = sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1)
    if len(content) > limits.MAX_FILE_BYTES:
        raise source.too_large(STDIN, limits.MAX_FILE_BYTES)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise wb.ReadError(
            STDIN, content.count(b"\n", 0, error.start) + 1, "it is not UTF-8"
        ) from None


def _parser(path: Path | None, device: str | None) -> Any:
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        raise ValueError("--device cuda: torch finds no GPU here.")
    if path is None:
        return wb.Parser.english(device)
    model = wb.load(path / "model.wb" if path.is_dir() else path, device=device)
    if not isinstance(model, wb.Pipeline):
        raise ValueError(f"{path} is not a parser. Train one with `workbench train --task parse`.")
    return model

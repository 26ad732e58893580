"""Translate the SVG of our own drawings to TikZ, so that both show the same."""

import re
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

_HEADER = r"""% Needs \usepackage{tikz} and \usepackage[T1]{fontenc}.
% For letters that pdfLaTeX lacks, use LuaLaTeX and a font that has them."""
_COMMANDS = {
    "\\": "textbackslash",
    "^": "textasciicircum",
    "~": "textasciitilde",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    '"': "textquotedbl",
    "`": "textasciigrave",
    "…": "dots",
    "•": "textbullet",
    "\N{EM SPACE}": "quad",
}
_ESCAPES = str.maketrans(
    {character: f"\\{command}{{}}" for character, command in _COMMANDS.items()}
    | {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{character}{{}}" for character in "-',"}  # or two would join into another sign
    | dict.fromkeys("\t\n\r", " ")
    | {chr(0x2400 + code): "?" for code in range(32)}
)
_INHERITED = ("fill", "text-anchor", "color")


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def tikz(picture: str, scale: float) -> str:
    """Return a tikzpicture with `scale` CSS pixels for each of the drawing's."""
    root, size = ElementTree.fromstring(picture), 0.75 * scale
    writer = _Writer(size)
    body = list(writer.lines(root, {}, 1.0))
    width, height = root.attrib["viewBox"].split()[2:]
    lines = [
        _HEADER,
        rf"\begin{{tikzpicture}}[x={size:.5f}bp, y={-size:.5f}bp, inner sep=0pt, outer sep=0pt]",
        *(rf"\definecolor{{wb{code}}}{{HTML}}{{{code}}}" for code in writer.colours),
        rf"\useasboundingbox (0,0) rectangle ({width},{height});",
        *body,
        r"\end{tikzpicture}%",
    ]
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, size: float) -> None:
        self._size = size
        self.colours: dict[str, None] = {}

    def _colour(self, name: str, look: Mapping[str, str], opacity: float = 1.0) -> str:
        """The paper is white, so a paler colour does for a translucent one."""
        code = (look["color"] if name == "currentColor" else name)[1:].upper()
        self.colours[code] = None
        return f"wb{code}" + (f"!{100 * opacity:.0f}" if opacity < 1 else "")

    def lines(
        self, element: ElementTree.Element, above: Mapping[str, str], opacity: float
    ) -> Iterator[str]:
        kind = element.tag.rpartition("}")[2]
        look = {key: above[key] for key in _INHERITED if key in above} | element.attrib
        opacity *= float(look.get("opacity", 1))
        if kind in ("svg", "g"):
            shift = ",".join(re.findall(r"[-\d.]+", look.get("transform", "")))
            yield from [rf"\begin{{scope}}[shift={{({shift})}}]"] if shift else []
            for child in element:
                yield from self.lines(child, look, opacity)
            yield from [r"\end{scope}"] if shift else []
        elif kind == "text" and element.text:
            yield self._text(element.text, look, opacity)
        elif kind == "path":
            yield rf"\path[{self._paint(look, opacity)}] {' '.join(_moves(look['d']))};"
        elif kind == "rect" and "x" in look:
            x, y, width, height = (float(look[key]) for key in ("x", "y", "width", "height"))
            radius = min(float(look.get("rx", 0)), height / 2) * self._size
            options = f"{self._paint(look, opacity)}, rounded corners={radius:.2f}bp"
            yield rf"\path[{options}] ({x:g},{y:g}) rectangle ({x + width:g},{y + height:g});"

    def _text(self, text: str, look: Mapping[str, str], opacity: float) -> str:
        anchor = "base" if look.get("text-anchor") == "middle" else "base west"
        # LaTeX has only some sizes of its fonts, so the node is scaled instead.
        options = [
            f"anchor={anchor}",
            f"text={self._colour(look['fill'], look, opacity)}",
            f"scale={float(look['font-size']) * self._size / 10:.3f}",
            r"font=\sffamily\fontsize{10}{12}\selectfont",
        ]
        return rf"\node[{', '.join(options)}] at ({look['x']},{look['y']}) {{{escape(text)}}};"

    def _paint(self, look: Mapping[str, str], opacity: float) -> str:
        options = []
        if look["fill"] not in ("none", "transparent"):
            options.append(f"fill={self._colour(look['fill'], look, opacity)}")
        if "stroke" in look:
            opacity *= float(look.get("stroke-opacity", 1))
            options.append(f"draw={self._colour(look['stroke'], look, opacity)}")
            options.append(f"line width={float(look.get('stroke-width', 1)) * self._size:.2f}bp")
        if "stroke-dasharray" in look:
            on, off = (float(part) * self._size for part in look["stroke-dasharray"].split())
            options.append(f"dash pattern=on {on:.2f}bp off {off:.2f}bp")
        return ", ".join(options)


def _moves(path: str) -> Iterator[str]:
    """Follow the few path commands that drawing.py writes."""
    x = y = 0.0

    def at(across: float, down: float) -> str:
        return f"({across:.1f},{down:.1f})"

    for command, given in re.findall(r"([A-Za-z])([^A-Za-z]*)", path):
        numbers, start = [float(number) for number in given.split()], (x, y)
        if command == "z":
            yield "-- cycle"
            continue
        if command in "HVh":
            x, y = {"H": (numbers[0], y), "V": (x, numbers[0]), "h": (x + numbers[0], y)}[command]
        else:
            x, y = numbers[-2:] if command.isupper() else (x + numbers[-2], y + numbers[-1])
        if command == "q":
            cx, cy = start[0] + numbers[0], start[1] + numbers[1]
            numbers = [
                n for px, py in (start, (x, y)) for n in ((px + 2 * cx) / 3, (py + 2 * cy) / 3)
            ]
        if command in "Cq":
            yield f".. controls {at(*numbers[:2])} and {at(*numbers[2:4])} .. {at(x, y)}"
        else:
            yield at(x, y) if command == "M" else f"-- {at(x, y)}"

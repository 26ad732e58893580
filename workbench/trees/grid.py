"""Find the lines and tab-separated fields of a piece of a file with array operations."""

import numpy as np

from .shape import Indices

_TAB, _NEWLINE, _SPACE = b"\t\n "


class Grid:
    """The lines of some UTF-8 that ends in a newline. No text is made until it is asked for."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.tabs = np.flatnonzero(self.bytes == _TAB).astype(np.int32)
        self.line_stops = np.flatnonzero(self.bytes == _NEWLINE)
        self.starts = np.concatenate([[0], self.line_stops[:-1] + 1])
        # Spaces and tabs at the end of a line belong to no field.
        self.stops = self.line_stops.copy()
        last = self.bytes[self.stops - 1]
        for line in np.flatnonzero((last == _TAB) | (last == _SPACE)).tolist():
            start = self.starts[line]
            self.stops[line] = start + len(data[start : self.stops[line]].rstrip(b" \t"))
        self.first_tabs = np.searchsorted(self.tabs, self.starts.astype(np.int32))
        self.widths = np.searchsorted(self.tabs, self.stops.astype(np.int32)) - self.first_tabs + 1

    def line(self, line: int) -> str:
        return self.data[self.starts[line] : self.stops[line]].decode()

    def whole_lines(self, lines: Indices) -> list[str]:
        return self._texts(self.starts[lines], self.line_stops[lines])

    def bounds(self, lines: Indices, field: int) -> tuple[Indices, Indices]:
        """Return where a field starts and stops on some lines, all of the same width."""
        tab = self.first_tabs[lines] + field
        is_last = not len(lines) or field == self.widths[lines[0]] - 1
        starts = self.tabs[tab - 1] + 1 if field else self.starts[lines]
        return starts, self.stops[lines] if is_last else self.tabs[tab]

    def texts(self, lines: Indices, field: int) -> list[str]:
        return self._texts(*self.bounds(lines, field))

    def _texts(self, starts: Indices, stops: Indices) -> list[str]:
        """Gather the spans with a newline after each, so that one split makes all the strings."""
        sizes = stops - starts + 1
        ends = np.cumsum(sizes)
        places = np.repeat((starts - ends + sizes).astype(np.int32), sizes)
        places += np.arange(len(places), dtype=np.int32)
        gathered = self.bytes[places]
        gathered[ends - 1] = _NEWLINE
        return gathered.tobytes().decode().split("\n")[:-1]

    def numbers(self, lines: Indices, field: int) -> Indices:
        """Return a field as whole numbers, with -1 where it is not one of up to nine digits."""
        starts, stops = self.bounds(lines, field)
        sizes = stops - starts
        values = np.zeros(len(lines), np.int64)
        valid = (sizes > 0) & (sizes <= 9)
        for place in range(int(sizes[valid].max(initial=0))):
            longer = np.flatnonzero(valid & (sizes > place))
            digits = self.bytes[starts[longer] + place].astype(np.int64) - ord("0")
            valid[longer] = (digits >= 0) & (digits <= 9)
            values[longer] = values[longer] * 10 + digits
        return np.where(valid, values, -1)

    def is_underscore(self, lines: Indices, field: int) -> np.ndarray:
        starts, stops = self.bounds(lines, field)
        return (stops - starts == 1) & (self.bytes[starts] == ord("_"))

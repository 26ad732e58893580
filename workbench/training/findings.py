"""One thing that is wrong with a run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What is wrong, at which block (None if at no particular one), and what to try."""

    kind: str
    block: str | None
    message: str
    advice: str

    def __str__(self) -> str:
        return f"{self.message} {self.advice}"

    def __repr__(self) -> str:
        return f"<{self.kind}: {self}>"

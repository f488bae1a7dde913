"""The account of rows that could not be used."""

from dataclasses import dataclass
from pathlib import Path

from warmstart_console.terminal import remarks

NAMED_ROWS = 10


@dataclass(frozen=True)
class Rejected:
    count: int = 0
    first: tuple[tuple[int, str], ...] = ()
    """The line and the reason of the first few."""

    def __str__(self) -> str:
        lines = [f"  line {line}: {reason}" for line, reason in self.first]
        if self.count > len(self.first):
            lines.append(f"  and {self.count - len(self.first):,} more")
        return "\n".join(lines)


def warn_of_rejected(path: Path, rejected: Rejected) -> None:
    """Name the rejected rows, if there are any, on standard error."""
    if rejected.count:
        rows = "row" if rejected.count == 1 else "rows"
        remarks.print(f"{path}: rejected {rejected.count:,} {rows}\n{rejected}")

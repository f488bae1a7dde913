"""What commands print. Results go to standard output; progress and remarks to standard error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn
from rich.table import Column, Table

# Markup is off so that titles and ids are printed as the text that they are.
results = Console(markup=False, highlight=False, emoji=False)
remarks = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)

_CONTROLS = dict.fromkeys(
    [*range(10), *range(11, 32), *range(127, 160)], "\N{REPLACEMENT CHARACTER}"
)


def printable(value: object) -> str:
    """Without control characters, by which a title could command the terminal."""
    return str(value).translate(_CONTROLS)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    columns = (Column(name, overflow="fold") for name in header)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    results.print(f"\n{title}", style="bold")
    results.print(table)


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, float], None]]:
    """Show a bar, moved by calling the yielded function with (done, total)."""
    with Progress(*Progress.get_default_columns(), TimeElapsedColumn(), console=remarks) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
        bar.update(task, completed=1, total=1)

"""Kinds of argument that several commands take."""

from pathlib import Path
from typing import Any

import click

from warmstart import limits


class _Picture(click.Path):
    """Checked before the long work that ends in drawing it."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if Path(value).suffix.lower() not in {".png", ".svg", ".pdf"}:
            self.fail("the name must end in .png, .svg or .pdf", param, ctx)
        if not Path(value).parent.is_dir():
            self.fail(f"there is no folder {Path(value).parent}", param, ctx)
        return super().convert(value, param, ctx)


FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PICTURE = _Picture(dir_okay=False, path_type=Path)


def parse_stages(text: str) -> tuple[int, ...]:
    lengths = text.split(",")
    if len(lengths) > limits.STAGES or not all(
        each.strip().isdecimal() and 1 <= int(each) <= limits.STAGE_LENGTH for each in lengths
    ):
        raise click.BadParameter(
            f"give up to {limits.STAGES} lengths from 1 to {limits.STAGE_LENGTH}, such as 4,3,3",
            param_hint="--stages",
        )
    return tuple(map(int, lengths))

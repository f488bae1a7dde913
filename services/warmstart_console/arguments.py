"""Kinds of argument that several commands take."""

from pathlib import Path

import click

from warmstart import limits

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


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

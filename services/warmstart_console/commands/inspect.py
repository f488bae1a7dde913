"""`warmstart inspect`."""

import json
from pathlib import Path

import click

from warmstart_console.reading_options import ReadOptions, reading_options


@click.command("inspect")
@click.argument("ratings", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@reading_options
def command(ratings: Path, as_json: bool, options: ReadOptions) -> None:
    """Show how a file of ratings is read, without storing anything."""
    from warmstart_console.reading import print_summary, read_ratings, summarize, warn_of_rejected

    reading = read_ratings(ratings, options)
    if as_json:
        click.echo(json.dumps(summarize(reading)))
        warn_of_rejected(ratings, reading.rejected)
    else:
        print_summary(reading)

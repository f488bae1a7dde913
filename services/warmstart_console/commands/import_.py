"""`warmstart import`."""

from pathlib import Path

import click

from warmstart_console.arguments import FILE
from warmstart_console.reading_options import ReadOptions, reading_options


@click.command("import")
@click.argument("ratings", type=FILE, required=False)
@click.option("--items", type=FILE, help="A catalogue of ids and titles.")
@reading_options
def command(ratings: Path | None, items: Path | None, options: ReadOptions) -> None:
    """Load past ratings for training, without interviewing anyone.

    Importing the same file again changes nothing. The options describe the ratings, or the
    catalogue if it is imported alone. --encoding holds for both.
    """
    from warmstart.backend import Backend
    from warmstart_console.feeding.history import import_items, import_ratings
    from warmstart_console.reading import (
        print_summary,
        read_items,
        read_items_beside_ratings,
        read_ratings,
    )
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import progress, results

    if not ratings and not items:
        raise click.UsageError("give a file of ratings, --items, or both")
    reading = read_ratings(ratings, options) if ratings else None
    read_catalogue = read_items_beside_ratings if ratings else read_items
    catalogue = read_catalogue(items, options) if items else []

    async def store(backend: Backend) -> None:
        if reading:
            print_summary(reading)
            with progress("Importing") as report:
                await import_ratings(backend, reading, report)
            results.print(f"Stored {len(reading.ratings):,} ratings.")
        if catalogue:
            await import_items(backend, catalogue)
            results.print(f"Stored {len(catalogue):,} items.")

    with_stack(store)

"""`warmstart demo`."""

import tempfile
from pathlib import Path

import click

from warmstart_console.arguments import FILE
from warmstart_console.reading_options import ReadOptions, reading_options

GENERATED_USERS, GENERATED_ITEMS = 3000, 400


@click.command("demo")
@click.argument("ratings", type=FILE, required=False)
@click.option("--items", type=FILE, help="A catalogue of ids and titles.")
@click.option("--movielens", is_flag=True, help="Download MovieLens small, for non-commercial use.")
@click.option("--port", type=click.IntRange(0, 65535), help="By default 8000, or any that is free.")
@click.option("--exit", "stop", is_flag=True, help="Stop when the results are printed.")
@reading_options
def command(
    ratings: Path | None,
    items: Path | None,
    movielens: bool,
    port: int | None,
    stop: bool,
    options: ReadOptions,
) -> None:
    """Start a stack, train, replay, test policies, and print the results.

    Without a file it generates ratings. It uses a temporary folder, or WARMSTART_DATA_DIR if that
    is empty, and never touches stored data.
    """
    import httpx

    from warmstart.settings import Settings
    from warmstart_console.demo import Demo
    from warmstart_console.generate import write_eachmovie
    from warmstart_console.movielens import download_movielens
    from warmstart_console.reading import print_summary, read_items_beside_ratings, read_ratings
    from warmstart_console.stack.child import free_port
    from warmstart_console.stack.running import run
    from warmstart_console.stack.up import print_welcome, up
    from warmstart_console.terminal import results

    if movielens and ratings:
        raise click.UsageError("give a file or --movielens, not both")
    scratch = Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    if movielens:
        ratings, items = download_movielens()
    elif not ratings:
        results.print("No file was given, so these ratings and titles are generated.")
        ratings, items = write_eachmovie(scratch, GENERATED_USERS, GENERATED_ITEMS, seed=0)
    reading = read_ratings(ratings, options)
    catalogue = read_items_beside_ratings(items, options) if items else []
    print_summary(reading)

    settings = Settings.load()
    vacant = "data_dir" in settings.model_fields_set and not any(settings.data_dir.glob("*"))
    own = {"redis": None, "kafka": None, "scale": None, "train_every": 0}
    settings = settings.model_copy(
        update=own | {"data_dir": settings.data_dir if vacant else scratch}
    )

    async def show() -> None:
        async with up(settings, free_port(8000) if port is None else port) as running:
            key = {"Authorization": f"Bearer {running.backend.settings.admin_key}"}
            async with httpx.AsyncClient(
                base_url=running.url, headers=key, timeout=60, trust_env=False
            ) as api:
                await Demo(running.backend, api, reading).run(catalogue)
            if not stop:
                print_welcome(running)
                await running.wait()

    run(show())

"""`warmstart backup`."""

from pathlib import Path

import click


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Save all that Redis holds: users, counts, experiments, items, models and the embedded log.

    The stack may be running or stopped. Kafka's topics and the API keys are not included.
    """
    from warmstart.state.backup import back_up
    from warmstart_console.stack.running import with_redis
    from warmstart_console.terminal import results

    count = with_redis(lambda store: back_up(store, file))
    results.print(
        f"Saved {count:,} keys in {file} ({file.stat().st_size:,} bytes).", soft_wrap=True
    )

"""`warmstart restore`."""

from pathlib import Path

import click

from warmstart_console.arguments import FILE


@click.command("restore")
@click.argument("file", type=FILE)
def command(file: Path) -> None:
    """Load a backup into an empty WARMSTART_REDIS, or into a new WARMSTART_DATA_DIR.

    On Kafka, the services then apply all that has been logged since the backup.
    """
    from warmstart.state.backup import restore
    from warmstart_console.stack.running import with_redis
    from warmstart_console.terminal import results

    count = with_redis(lambda store: restore(store, file))
    results.print(f"Restored {count:,} keys. The services can be started now.")

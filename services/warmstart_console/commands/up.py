"""`warmstart up`."""

import click


@click.command("up")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="For HTTP.")
@click.option("--kafka", metavar="ADDRESS|local", help="A broker, or `local` to start one.")
@click.option("--redis", metavar="URL", help="A Redis or Redis Cluster, in place of its own.")
def command(port: int, kafka: str | None, redis: str | None) -> None:
    """Run both services and the trainer behind one port.

    By default it starts its own Redis, which holds the log too, in WARMSTART_DATA_DIR.
    """
    from warmstart.settings import Settings
    from warmstart_console.stack.running import run
    from warmstart_console.stack.up import print_welcome, up

    async def serve() -> None:
        async with up(Settings.load(kafka=kafka, redis=redis), port) as running:
            print_welcome(running)
            await running.wait()

    run(serve())

"""`warmstart tail`."""

import sys

import click

TOPICS = ("ratings", "rewards", "decisions", "questions", "recommendations", "dead-letters")


@click.command("tail")
@click.argument("topic", type=click.Choice(TOPICS))
@click.option("--from-start", is_flag=True, help="Begin with the oldest event that is kept.")
@click.option("--exit", "stop", is_flag=True, help="Stop at the topic's present end.")
def command(topic: str, from_start: bool, stop: bool) -> None:
    """Print a topic's events as JSON lines. One that is not JSON is printed as a string."""
    import msgspec

    from warmstart.backend import Backend
    from warmstart.events import Topic
    from warmstart_console.stack.running import with_stack

    def line(value: bytes | None) -> bytes:
        try:
            return msgspec.json.encode(msgspec.json.decode(value or b"null")) + b"\n"
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.encode((value or b"").decode(errors="replace")) + b"\n"

    async def tail(backend: Backend) -> None:
        start = None if from_start else await backend.progress.ends(Topic(topic))
        async for records in backend.log.scan(Topic(topic), start, follow=not stop):
            sys.stdout.buffer.writelines(line(record.value) for record in records)
            sys.stdout.buffer.flush()

    with_stack(tail)

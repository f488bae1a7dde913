"""`warmstart dead-letters`."""

import time

import click


@click.group("dead-letters")
def command() -> None:
    """List refused events, and send them again."""


@command.command("list")
@click.option("-n", "count", type=click.IntRange(1), default=20, help="How many.")
def list_letters(count: int) -> None:
    """The latest refused events, with their reasons. `tail dead-letters` prints them whole."""
    from warmstart_console import dead_letters
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import print_table

    letters = with_stack(lambda backend: dead_letters.latest(backend.log, count))
    if not letters:
        click.echo("There are no dead letters.")
        return
    rows = (
        (
            letter["id"],
            time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(letter["time"])),
            letter["reason"],
            (letter["original"] or "")[:200],
        )
        for letter in letters
    )
    print_table("Dead letters, the newest first", ("Id", "Arrived, UTC", "Reason", "Event"), rows)


@command.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every letter that is kept.")
def resend(ids: tuple[str, ...], everything: bool) -> None:
    """Send the letters with these IDS to their topics again, once their cause is mended.

    Each letter is sent once. An event that is refused again gets a new letter.
    """
    from warmstart.backend import Backend
    from warmstart.errors import NotFoundError
    from warmstart_console import dead_letters
    from warmstart_console.feeding.feeder import feeding
    from warmstart_console.stack.running import with_stack

    if bool(ids) == everything:
        raise click.UsageError("name some letters, or give --all")

    async def send(backend: Backend) -> None:
        kept = dead_letters.read(backend.log)
        letters = [letter async for letter in kept if everything or letter["id"] in ids]
        if missing := set(ids) - {letter["id"] for letter in letters}:
            raise NotFoundError(f"there is no dead letter {min(missing)!r}")
        letters = await dead_letters.not_yet_resent(backend.store, letters)
        async with feeding(backend) as feeder:
            for topic, messages in dead_letters.as_events(letters).items():
                await feeder.send(topic, messages)
        await dead_letters.mark_resent(backend.store, letters)
        click.echo(f"Sent {feeder.sent:,} again.")
        if broken := len(letters) - feeder.sent:
            click.echo(f"Left {broken:,} that are not whole JSON objects.")

    with_stack(send)

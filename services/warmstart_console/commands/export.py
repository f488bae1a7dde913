"""`warmstart export`."""

import sys

import click


@click.command("export")
@click.argument("what", type=click.Choice(["ratings", "decisions"]))
@click.option("--policy", metavar="NAME", help="Only the decisions of this policy.")
def command(what: str, policy: str | None) -> None:
    """Print the stored ratings, or the logged decisions with their rewards, as JSON lines.

    `import` and `evaluate` read the first, and `estimate` reads the second.
    """
    import msgspec

    from warmstart.backend import Backend
    from warmstart_console import export
    from warmstart_console.stack.running import with_stack

    async def write(backend: Backend) -> None:
        async for row in (export.ratings if what == "ratings" else export.decisions)(backend):
            if policy in (None, row.get("policy", policy)):
                sys.stdout.buffer.write(msgspec.json.encode(row) + b"\n")

    with_stack(write)

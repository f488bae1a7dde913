"""`warmstart models`."""

import time
from typing import Any

import click


@click.group("models")
def command() -> None:
    """List, show and choose published versions."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def list_versions(as_json: bool) -> None:
    """Every kept version, with its default method's scores."""
    from pydantic_core import to_json

    from warmstart_console.reports import SCORE_HEADER, score_cells
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import print_table, results
    from warmstart_trainer.routes import Routes

    registry = with_stack(lambda backend: Routes(backend).list_models())
    if as_json:
        click.echo(to_json(registry))
        return
    if not registry["versions"]:
        results.print("There is no version yet, so the fallback serves. Run `warmstart train`.")
        return
    live = "live, held" if registry["held"] else "live"
    rows = (
        (
            f"{each.name} ({live})" if each.name == registry["live"] else each.name,
            time.strftime("%Y-%m-%d %H:%M", time.gmtime(each.created)),
            each.method,
            *score_cells(each.scores[each.method]),
        )
        for each in registry["versions"]
    )
    print_table("Versions", ("Version", "Trained, UTC", "Method", *SCORE_HEADER), rows)
    for each in registry["versions"]:
        if each.refusal:
            results.print(f"{each.name} was not promoted: {each.refusal}", soft_wrap=True)


@command.command()
@click.argument("version", required=False)
def show(version: str | None) -> None:
    """A version's scores, and its ADL trees with item titles. By default the live one."""
    from rich.tree import Tree

    from warmstart.backend import Backend
    from warmstart_console.reports import print_scores
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import printable, results
    from warmstart_trainer.routes import Routes

    def grow(tree: Tree, branches: list[Any]) -> Tree:
        for branch in branches:
            grow(tree.add(printable(branch["label"])), branch["children"])
        return tree

    async def draw(backend: Backend) -> None:
        control = backend.control.current
        chosen = control.version(version or control.live or "live")
        print_scores(chosen)
        if "adl" in chosen.scores:
            results.print(grow(Tree("\nADL"), await Routes(backend).trees(chosen.name)))

    with_stack(draw)


@command.command()
@click.argument("version")
def use(version: str) -> None:
    """Roll back or forward to VERSION, and hold it until `release`."""
    from warmstart.backend import Backend
    from warmstart_console.reports import print_serving
    from warmstart_console.stack.running import with_stack
    from warmstart_trainer.publishing import versions

    async def switch(backend: Backend) -> None:
        await versions.use(backend, version)
        await print_serving(backend)
        click.echo("It is held until `warmstart models release`.")

    with_stack(switch)


@command.command()
def release() -> None:
    """Let training promote versions again."""
    from warmstart_console.stack.running import with_stack
    from warmstart_trainer.publishing import versions

    with_stack(versions.release)
    click.echo("The next version that is good enough goes live.")

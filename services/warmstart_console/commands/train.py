"""`warmstart train`."""

import click

from warmstart.methods import METHODS
from warmstart_console.arguments import parse_stages

AUTO = "auto"


@click.command("train")
@click.option(
    "--method",
    type=click.Choice([*METHODS, AUTO]),
    help="Make this the default, whatever it scores. `auto` is the best on held-out users.",
)
@click.option("--stages", metavar="4,3,3|auto", help="Questions in each stage. `auto` searches.")
def command(method: str | None, stages: str | None) -> None:
    """Train every method on the stored ratings, and publish them as one version.

    A choice of method or stages stands for later runs too, until it is set to `auto`.
    """
    from warmstart.backend import Backend
    from warmstart.errors import WarmstartError
    from warmstart.events import Topic
    from warmstart_console.reports import print_scores, print_serving
    from warmstart_console.stack.running import with_stack
    from warmstart_console.terminal import progress
    from warmstart_trainer.publishing.run import train_now

    chosen: dict[str, object] = {}
    if method:
        chosen["method"] = None if method == AUTO else method
    if stages is not None:
        chosen["stages"] = None if stages == AUTO else parse_stages(stages)

    async def train(backend: Backend) -> None:
        with progress("Training") as report:
            await backend.progress.drain(Topic.RATINGS)
            version = await train_now(
                backend, lambda c: c.model_copy(update=chosen), method in METHODS, report
            )
        print_scores(version)
        if version.refusal:
            raise WarmstartError(
                f"{version.name} was kept but not promoted: {version.refusal}. "
                f"To serve it anyway, run `warmstart models use {version.name}`"
            )
        await print_serving(backend)

    with_stack(train)

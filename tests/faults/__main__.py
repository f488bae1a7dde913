"""`./run faults`: the long fault test, or the soak."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import click

from tests.faults import soak
from tests.faults.rig import rigged
from tests.faults.trial import Trial
from warmstart_console.stack.running import run

say = partial(print, flush=True)


async def long_form(folder, layout, seed, events, faults, rate, fence):
    async with rigged(folder, layout, fenced=fence) as rig:
        trial = Trial(rig, seed, say)
        await trial.run(rate, events, faults)
    say(f"\n{trial.account.sent:,} events and {trial.struck.total()} faults, with seed {seed}")
    for fault, count in trial.struck.most_common():
        say(f"{count:9,} {fault}")
    say("\nChecked")
    for what, count in trial.audit.checked.items():
        wrong, example = trial.audit.wrong.get(what, (0, ""))
        say(f"{count:9,} {what}: {wrong} wrong {example[:300]}")
    return not trial.audit.wrong


async def soaking(folder, layout, seed, rate, seconds, **_):
    async with rigged(folder, layout, **soak.SETTINGS) as rig:
        return await soak.soak(rig, seed, rate, seconds, say)


@click.command(context_settings={"show_default": True})
@click.option("--layout", type=click.Choice(["cluster", "single", "embedded"]), default="cluster")
@click.option("--seed", default=0)
@click.option("--events", default=1_000_000, help="At least so many.")
@click.option("--faults", default=100, help="At least so many.")
@click.option("--rate", default=2500, help="Events a second.")
@click.option("--fence/--no-fence", default=True, help="Without the fence, the test must fail.")
@click.option("--soak", "seconds", type=int, help="Seconds without faults, watching memory.")
def main(seconds, **options):
    """Send events through real processes under faults, and check that each counted once."""
    folder = Path(tempfile.mkdtemp(prefix="warmstart-faults-"))
    say(f"Logs and data are in {folder}, and stay there if the run fails.")
    test = partial(soaking, seconds=seconds) if seconds else long_form
    if not run(test(folder, **options)):
        sys.exit("FAILED")
    shutil.rmtree(folder)
    say("Passed")


main()

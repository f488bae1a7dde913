"""Logs of a bandit's decisions."""

from dataclasses import dataclass
from pathlib import Path

from warmstart.arrays import Floats, Ints
from warmstart_console.reading import cells, roles
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.layout import Subject
from warmstart_console.reading.rejected import Rejected, warn_of_rejected
from warmstart_console.reading.rows import Rows
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions

DECISIONS = Subject(
    "decisions",
    (roles.ARM, roles.REWARD, roles.PROBABILITY, roles.EXPERIMENT, roles.TIME),
)


@dataclass(frozen=True)
class DecisionLog:
    """One row for each decision, in the file's order. `arm` and `experiment` index the lists."""

    arms: list[str]
    arm: Ints
    reward: Floats
    probability: Floats
    experiments: list[str]
    experiment: Ints | None
    time: Floats | None
    rejected: Rejected

    def __len__(self) -> int:
        return len(self.arm)


def read_decisions(path: Path, options: ReadOptions = NO_OPTIONS) -> DecisionLog:
    """Rejected rows are named on standard error."""
    with open_table(path, options) as table:
        rows = Rows(table, DECISIONS, options)
        arm = rows.parse("arm", cells.identifier, bad="")
        reward = rows.numbers("reward", _reward)
        probability = rows.numbers("probability", cells.share)
        rows.reject(probability == 0, "probability", "cannot be that of an arm that was chosen")
        named = rows.parse("experiment", cells.identifier, bad="") if "experiment" in rows else None
        time = rows.times()
        rejected, kept = rows.finish(), rows.kept
    warn_of_rejected(path, rejected)
    arm, named = arm.compacted(kept), named.compacted(kept) if named else None
    return DecisionLog(
        arm.values,
        arm.codes[kept],
        reward[kept],
        probability[kept],
        experiments=named.values if named else [],
        experiment=named.codes[kept] if named else None,
        time=None if time is None else time[kept],
        rejected=rejected,
    )


def _reward(text: str | None) -> float:
    """A blank or a null says that no reward came. Dropping it would leave only the successes."""
    return cells.share(text) if text else 0.0

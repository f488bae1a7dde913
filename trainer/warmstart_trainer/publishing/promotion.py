"""Whether a new version is clearly worse than the live one, on users that neither was fitted to."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_intdigest

from warmstart.arrays import Flags, Ints
from warmstart.methods.interface import Answers
from warmstart.methods.model import Model
from warmstart_trainer.evaluation.metrics import Measure, Scores, score
from warmstart_trainer.evaluation.protocol import Panel, interview

MARGINS = {"RMSE": 0.02, "nDCG@10": 0.10}
"""How much worse a figure must be, besides being worse beyond chance."""
FEWEST_USERS = 20


def cohort(users: Iterable[str]) -> Ints:
    return np.array([xxh3_64_intdigest(user.encode()) for user in users], dtype=np.uint64)


def refusal(new: Model, live: Model, panel: Panel, live_cohort: Ints) -> str | None:
    """The reason to keep `live`, if there is one. `panel` counts items as `new` does."""
    in_live = np.array([live.index.get(item, -1) for item in new.items])
    common = (in_live >= 0) & (live.counts[in_live] > 0) & ~panel.unknown
    if not common.any():
        return None
    ours = _judge(new, panel, common, np.arange(len(new.items)))
    theirs = _judge(live, panel, common, in_live)
    groups = {
        "held-out users": np.ones(len(panel), dtype=bool),
        # A flood of bad new users would otherwise outvote those whom the live version serves well.
        "held-out users of long standing": np.isin(cohort(panel.users), live_cohort),
    }
    figures = [("RMSE", ours.rmse, theirs.rmse, 1), ("nDCG@10", ours.ndcg, theirs.ndcg, -1)]
    for who, members in groups.items():
        for name, our_measure, their_measure, worse in figures:
            ours_now, theirs_now = _of(our_measure, members), _of(their_measure, members)
            if np.count_nonzero(ours_now.weight) < FEWEST_USERS:
                continue
            gap = ours_now.minus(theirs_now, np.random.default_rng(0))
            beyond_chance = min(worse * gap.low, worse * gap.high) > 0
            if beyond_chance and worse * gap.value > MARGINS[name] * theirs_now.value:
                return (
                    f"its {name} is {ours_now.value:.3f} against {theirs_now.value:.3f} for "
                    f"{live.version}, on the same {members.sum():,} {who}"
                )
    return None


def _judge(model: Model, panel: Panel, common: Flags, index: Ints) -> Scores:
    """On the items that both versions know. `index` gives their places in `model`."""

    def moved(answers: Answers) -> Answers:
        known = answers.where(common[answers.item])
        return replace(known, item=index[known.item])

    unknown = np.ones(len(model.items), dtype=bool)
    unknown[index[common]] = False
    own = replace(panel, pool=moved(panel.pool), targets=moved(panel.targets), unknown=unknown)
    method = model.methods[model.default]
    return score(method, own, interview(method, own))


def _of(measure: Measure, members: Flags) -> Measure:
    return replace(measure, total=measure.total[members], weight=measure.weight[members])

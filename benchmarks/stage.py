"""Posterior stages chosen for many users in one call, beside one call for each user.

The users are generated newcomers who have answered one stage, or two. Both sides are the method's
`ask` on arrays that are ready, and they must choose the same questions.
"""

import math
import time

import numpy as np

from benchmarks.audience import STAGES, Audience
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError, Figure, Pair
from warmstart.methods.interface import Answers
from warmstart.methods.ranking import answered, batches

USERS = 500


def batched_beside_single(bench: Bench) -> list[Pair]:
    audience = Audience("posterior")
    model, items = audience.model, len(audience.model.items)
    rows = [
        [
            (model.index[e["item"]], math.nan if e["rating"] is None else e["rating"], True)
            for e in answers
        ]
        for _start, *answers in audience.interviews(bench.size(USERS))[0]
    ]

    def calls(groups: list[slice]) -> list[tuple[Answers, int]]:
        return [
            (Answers.of(own[: sum(STAGES[:stage])] for own in rows[group]), stage)
            for stage in range(1, len(STAGES))
            for group in groups
        ]

    def choose(groups: list[slice]) -> tuple[float, np.ndarray]:
        ready = [(answers, stage, answered(answers, items)) for answers, stage in calls(groups)]
        began = time.process_time()
        lists = [each for call in ready for each in model.methods[model.default].ask(*call)]
        return len(lists) / (time.process_time() - began), np.array(lists)

    together = list(batches(len(rows), items))
    alone = [slice(user, user + 1) for user in range(len(rows))]
    if not np.array_equal(choose(together)[1], choose(alone)[1]):
        raise BenchmarkError("a user's questions depend on the batch that they are in")
    ours, theirs = zip(
        *((choose(together)[0], choose(alone)[0]) for _ in bench.rounds), strict=True
    )
    unit = "stages a CPU-second"
    return [
        Pair("stage", 2, Figure("In batches", unit, ours), Figure("One user a call", unit, theirs))
    ]

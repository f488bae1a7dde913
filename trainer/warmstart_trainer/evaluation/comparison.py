"""One method's quality after no questions, after each plan of stages, and with all revealed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from warmstart.methods.interface import Answers, Method
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import Estimate, score
from warmstart_trainer.evaluation.protocol import Panel, first, interview
from warmstart_trainer.fitters import Fitter

SEED = 0


class Outcome(NamedTuple):
    stages: tuple[int, ...] | None
    """Empty where nothing was asked, and None where each user's whole pool was known."""
    rmse: Estimate
    ndcg: Estimate
    precision: Estimate
    answered: Estimate
    coverage: float

    @property
    def questions(self) -> int | None:
        return None if self.stages is None else sum(self.stages)


def outcomes(
    fit: Fitter, corpus: Corpus, panel: Panel, plans: Sequence[tuple[int, ...]]
) -> Iterator[Outcome]:
    """In order of how much is known. The method is fitted anew for each plan."""
    for number, stages in enumerate(sorted(plans, key=sum)):
        method = fit(corpus, stages, np.random.default_rng(SEED))
        if not number:
            yield _outcome(method, panel, (), first(panel.pool, 0))
        yield _outcome(method, panel, stages, interview(method, panel))
    yield _outcome(method, panel, None, panel.pool)


def _outcome(
    method: Method, panel: Panel, stages: tuple[int, ...] | None, answers: Answers
) -> Outcome:
    scores, rng = score(method, panel, answers), np.random.default_rng(SEED)
    return Outcome(
        stages,
        scores.rmse.estimate(rng),
        scores.ndcg.estimate(rng),
        scores.precision.estimate(rng),
        scores.answered.estimate(rng),
        scores.coverage,
    )

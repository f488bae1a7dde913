"""The posterior method against its goals on public data."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import interview, split
from warmstart_trainer.fitting import posterior

EACHMOVIE, JESTER = "eachmovie/votes.csv.gz", "jester/ratings.csv.gz"
MOVIELENS, TWEETINGS = "movielens-small/ratings.csv", "movietweetings/ratings.dat"
TEN, THIRTY = (4, 3, 3), (10, 10, 10)
GOALS = {
    (EACHMOVIE, TEN): (1.260, 0.435),
    (EACHMOVIE, THIRTY): (1.180, 0.50),
    (JESTER, TEN): (4.25, 0.60),
    (JESTER, THIRTY): (4.05, 0.62),
    (MOVIELENS, TEN): (0.904, 0.205),
    (MOVIELENS, THIRTY): (0.880, 0.222),
    (TWEETINGS, TEN): (1.59, 0.135),
    (TWEETINGS, THIRTY): (1.56, 0.138),
}
NDCG_MISSED = {(JESTER, TEN), (MOVIELENS, TEN)}


@cache
def scores_on(path):
    reading = read_ratings(path)
    training, panel = split(reading.ratings, reading.scale)
    fitted = posterior.fit(Corpus.of(training, reading.scale), TEN, np.random.default_rng(0))
    return {
        stages: score(fitted, panel, interview(replace(fitted, stages=stages), panel))
        for stages in ((), TEN, THIRTY)
    }


@pytest.mark.parametrize(("file", "stages"), GOALS)
def test_on_public_data_rmse_meets_its_goal_and_asking_beats_not_asking(data, file, stages):
    asked, unasked = scores_on(data / file)[stages], scores_on(data / file)[()]

    assert asked.rmse.value <= min(GOALS[file, stages][0], unasked.rmse.value)
    assert asked.ndcg.value > unasked.ndcg.value


@pytest.mark.parametrize(("file", "stages"), GOALS)
def test_on_public_data_ndcg_meets_its_goal(data, file, stages, request):
    missed = (file, stages) in NDCG_MISSED
    request.applymarker(pytest.mark.xfail(missed, reason="not reached; see docs/methods.md"))

    assert scores_on(data / file)[stages].ndcg.value >= GOALS[file, stages][1]

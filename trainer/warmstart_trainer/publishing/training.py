"""Fit every method, score each on held-out users, and fit them again on everyone."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers, Method
from warmstart.methods.model import Model
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart.state.control import Choice, Score
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import Scores, score
from warmstart_trainer.evaluation.protocol import Panel, interview, split
from warmstart_trainer.fitters import FITTERS
from warmstart_trainer.publishing.selection import best_method
from warmstart_trainer.search.stages import search_stages

Report: TypeAlias = Callable[[float, float], None]

SALT = "validation:"
VALIDATION_USERS = 2000
UNSEARCHED_STAGES = (4, 3, 3)
"""For data that is too thin for the search."""
STEPS = 1 + 2 * len(FITTERS)


@dataclass(frozen=True)
class Trained:
    model: Model
    scores: dict[str, Score]
    left_out: dict[str, str]
    no_questions: Score | None = None
    holdout: Model | None = None
    """The default method fitted without `panel`, so that later versions can be compared fairly."""
    panel: Panel | None = None


def train(ratings: Ratings, scale: Scale, choice: Choice, report: Report) -> Trained:
    try:
        training, panel = split(ratings, scale, SALT, VALIDATION_USERS)
    except TooLittleDataError:
        training, panel = ratings, None
    corpus = Corpus.of(training, scale)
    stages = choice.stages or _search(corpus)
    trial = _fit_all(corpus, stages, lambda done: report(1 + done, STEPS))[0] if panel else {}
    del corpus
    judged = {
        name: score(method, panel, interview(method, panel))
        for name, method in trial.items()
        if panel
    }
    methods, left_out = _fit_all(
        Corpus.of(ratings, scale), stages, lambda done: report(1 + len(FITTERS) + done, STEPS)
    )
    if not methods or choice.method in left_out:
        raise TooLittleDataError(left_out[choice.method or "popu"])

    scores = dict.fromkeys(methods, Score(stages=stages))
    scores |= {name: _summary(stages, each) for name, each in judged.items()}
    default = choice.method or best_method(judged) or next(iter(methods))
    model = _model(ratings, scale, methods, default)
    if not panel or default not in trial:
        return Trained(model, scores, left_out)
    unasked = _summary((), score(trial[default], panel, Answers.of([[]] * len(panel))))
    holdout = _model(training, scale, {default: trial[default]}, default)
    return Trained(model, scores, left_out, unasked, holdout, panel)


def _search(corpus: Corpus) -> tuple[int, ...]:
    try:
        return search_stages(corpus, np.random.default_rng(0))
    except TooLittleDataError:
        return UNSEARCHED_STAGES


def _fit_all(
    corpus: Corpus, stages: tuple[int, ...], report: Callable[[int], None]
) -> tuple[dict[str, Method], dict[str, str]]:
    methods, left_out = {}, {}
    for done, (name, fit) in enumerate(FITTERS.items()):
        report(done)
        try:
            methods[name] = fit(corpus, stages, np.random.default_rng(0))
        except TooLittleDataError as error:
            left_out[name] = str(error)
    return methods, left_out


def _summary(stages: tuple[int, ...], scores: Scores) -> Score:
    values = scores.rmse.value, scores.ndcg.value, scores.answered.value
    rmse, ndcg, answered = (None if math.isnan(value) else value for value in values)
    return Score(stages=stages, rmse=rmse, ndcg=ndcg, answered=answered)


def _model(ratings: Ratings, scale: Scale, methods: Mapping[str, Method], default: str) -> Model:
    counts = np.bincount(ratings.item[~np.isnan(ratings.rating)], minlength=len(ratings.items))
    return Model("", ratings.items, counts, scale, methods, default)

"""What each choice in the served ADL is worth, on validation users, and how fast it serves.

python -m benchmarks.adl_variants RATINGS
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.methods.adl import Adl
from warmstart.methods.interface import Method
from warmstart.methods.ranking import answered
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import Panel, first, interview, of_users, split
from warmstart_trainer.fitting import adl, dtree, labels, popu
from warmstart_trainer.fitting.adl import LITERAL, SERVED, Grower, Recipe

STAGES = (4, 10, 16)
SPLITS, NEWCOMER_PANELS = 3, 10

Fitter = Callable[[Corpus, tuple[int, ...], np.random.Generator], Method]


def least_error(trial: labels.Trial, rng: np.random.Generator) -> Ints:
    """The strategy whose list best predicts the user's ratings of items that no list asks."""
    listed = np.concatenate([trial.asked, *trial.lists])

    def errors(questions: Ints) -> Floats:
        outcomes = trial.outcomes(questions)
        misses = (np.delete(told.rating - true, listed, axis=1) for true, _, told in outcomes)
        return np.concatenate([np.nansum(miss**2, axis=1) for miss in misses])

    return np.argmin([errors(questions) for questions in trial.lists], axis=0)


def following(recipe: Recipe) -> Fitter:
    return lambda corpus, stages, rng: Grower.of(corpus, recipe, rng).grow(stages, rng)


SERVED_FITTERS: dict[str, Fitter] = {"ADL": adl.fit, "Popu": popu.fit, "D-Tree": dtree.fit}
VARIANTS = SERVED_FITTERS | {
    "literal D-Tree": dtree.fit_literal,
    "literal ADL": following(LITERAL),
    "labels by σ": following(replace(SERVED, label=LITERAL.label)),
    "labels by held-out error": following(replace(SERVED, label=least_error)),
    "B as bare variance": following(replace(SERVED, strategies=LITERAL.strategies)),
    "no summaries": following(replace(SERVED, summaries=False)),
    "neighbours from the group only": following(replace(SERVED, outsider_weight=0)),
    "neighbours from all groups alike": following(replace(SERVED, outsider_weight=1)),
    "no fading": following(replace(SERVED, half_life=np.inf)),
}


def compare(title: str, fitters: dict[str, Fitter], folds: list[tuple[Corpus, Panel]]) -> None:
    print(f"\n{title}: RMSE / nDCG@10, largest final group, CPU s to fit")
    for name, fit in fitters.items():
        figures = []
        for seed, (corpus, panel) in enumerate(folds):
            started = time.process_time()
            method = fit(corpus, STAGES, np.random.default_rng(seed))
            seconds = time.process_time() - started
            answers = interview(method, panel)
            scores = score(method, panel, answers)
            groups = method.group(answers) if isinstance(method, Adl) else [0] * len(panel)
            largest = np.bincount(groups).max() / len(panel)
            figures.append((scores.rmse.value, scores.ndcg.value, largest, seconds))
        print("{:34}{:.3f} / {:.3f} {:5.0%} {:6.2f}".format(name, *np.mean(figures, axis=0)))


def fold(ratings: Ratings, scale: Scale, salt: str) -> tuple[Corpus, Panel]:
    training, panel = split(ratings, scale, salt)
    return Corpus.of(training, scale), panel


def newcomer_folds(ratings: Ratings, when: Floats, scale: Scale) -> list[tuple[Corpus, Panel]]:
    """Train on the log as it stood before the last fifth of its users came, and score those."""
    arrival = np.full(len(ratings.users), np.inf)
    np.fmin.at(arrival, ratings.user, when)
    now = np.quantile(arrival[np.isfinite(arrival)], 0.8)
    corpus = Corpus.of(ratings.where(when < now), scale)
    unknown = corpus.popularity == 0
    later = ratings.where((arrival[ratings.user] >= now) & ~unknown[ratings.item])
    panels = (split(later, scale, f"newcomers {n} ")[1] for n in range(NEWCOMER_PANELS))
    return [(corpus, replace(panel, unknown=unknown)) for panel in panels]


def serving_speed(corpus: Corpus, panel: Panel) -> None:
    method = adl.fit(corpus, STAGES, np.random.default_rng(0))
    megabytes = sum(array.nbytes for array in method.to_arrays().values()) / 1e6
    print(f"\nServing ADL ({megabytes:.1f} MB): CPU µs a user")
    everyone = interview(method, panel)
    for users in 200, 1:
        answers = of_users(everyone, slice(0, users))
        so_far = first(answers, sum(STAGES[:-1]))
        ask = partial(method.ask, so_far, len(STAGES) - 1, answered(so_far, corpus.items))
        for name, call in ("ask", ask), ("forecast", partial(method.forecast, answers)):
            call()
            started = time.process_time()
            for _ in range(50):
                call()
            each = (time.process_time() - started) / 50 / len(answers) * 1e6
            print(f"{name:9} in batches of {len(answers):3}: {each:6.1f}")


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def main(path: Path) -> None:
    reading = read_ratings(path)
    ratings, scale = reading.ratings, reading.scale
    training, _ = split(ratings, scale)
    folds = [fold(training, scale, f"validation {n} ") for n in range(SPLITS)]
    compare("Validation users", VARIANTS, folds)
    if training.time is not None:
        pair = {name: VARIANTS[name] for name in ("ADL", "no fading")}
        compare("Newcomers", pair, newcomer_folds(training, training.time, scale))
    test = fold(ratings, scale, "")
    compare("Test users", SERVED_FITTERS, [test])
    serving_speed(*test)


if __name__ == "__main__":
    main()

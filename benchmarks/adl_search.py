"""The genetic search against enumeration, on the fitness that a training run uses.

python -m benchmarks.adl_search RATINGS
"""

import time
from pathlib import Path

import click
import numpy as np

from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.search.genetic import VALID, Stages
from warmstart_trainer.search.stages import fittest, search_stages, validation_error

SEEDS = 10
TOLERANCE = 0.005


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def main(path: Path) -> None:
    reading = read_ratings(path)
    corpus = Corpus.of(reading.ratings, reading.scale)
    started = time.process_time()
    found = search_stages(corpus, np.random.default_rng(0))
    print(f"one search: {found} in {time.process_time() - started:.1f} CPU s")

    error = validation_error(corpus, np.random.default_rng(0))
    errors = {stages: error(stages) for stages in VALID}
    optimum = min(errors, key=errors.__getitem__)
    excess = {stages: value / errors[optimum] - 1 for stages, value in errors.items()}
    close = sum(value <= TOLERANCE for value in excess.values())
    print(
        f"enumeration: {optimum}, RMSE {errors[optimum]:.4f}; {close} of {len(VALID)} triples are"
        f" within {TOLERANCE:.1%}, and the worst is {max(excess.values()):.2%} above"
    )

    tried: list[Stages] = []

    def recorded(stages: Stages) -> float:
        tried.append(stages)
        return errors[stages]

    for seed in range(SEEDS):
        tried.clear()
        found = fittest(recorded, corpus, np.random.default_rng(seed))
        print(f"seed {seed}: {found!s:12} {excess[found]:.2%} above, {len(tried)} evaluations")


if __name__ == "__main__":
    main()

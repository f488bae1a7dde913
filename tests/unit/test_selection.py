import numpy as np
import pytest

from warmstart_trainer.evaluation.metrics import Measure, Scores
from warmstart_trainer.publishing.selection import best_method


def scores(users, error, ndcg, seed):
    rng, each = np.random.default_rng(seed), np.ones(users)
    ranking = Measure(1.0 * (rng.random(users) < ndcg), each)
    return Scores(
        Measure(rng.normal(0, error, users) ** 2, each, 0.5), ranking, ranking, ranking, 1
    )


@pytest.mark.parametrize(
    ("users", "rivals", "best"),
    [
        (5000, {"better": (0.9, 0.3), "best": (0.8, 0.3)}, "best"),
        (5000, {"ranks better": (1, 0.5)}, "ranks better"),
        (5000, {"ranks far worse": (0.97, 0.1)}, "first"),
        (30, {f"equal {n}": (1, 0.3) for n in range(3)}, "first"),
        (5, {"lucky": (0.1, 1)}, "first"),
    ],
)
def test_the_first_method_stands_unless_another_beats_it_beyond_chance(users, rivals, best):
    figures = enumerate(({"first": (1, 0.3)} | rivals).items())
    assert best_method({name: scores(users, *own, seed) for seed, (name, own) in figures}) == best

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from warmstart.errors import TooLittleDataError
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.search.genetic import VALID, breed, evolve, repaired
from warmstart_trainer.search.stages import fittest, search_stages, validation_error


def generated(users, items):
    return Corpus.of(generate_ratings(users, items, seed=0), Scale(0, 5))


def recording(error, calls):
    return lambda stages: calls.append(stages) or error(stages)


def test_there_are_190_valid_triples():
    assert len(set(VALID)) == 190
    assert all(sum(stages) == 30 and min(stages) >= 4 for stages in VALID)


@given(seed=st.integers(0, 999), repair=st.booleans())
def test_only_valid_triples_are_scored_once_each_and_the_best_is_never_lost(seed, repair):
    rng, calls = default_rng(seed), []
    errors = dict(zip(VALID, rng.random(len(VALID)), strict=True))
    history = evolve(recording(errors.get, calls), rng, size=10, generations=5, repair=repair)
    assert len(set(calls)) == len(calls)
    assert set(calls) <= set(VALID)
    assert all(later.best <= earlier.best for earlier, later in pairwise(history))
    assert history[-1].fittest == min(calls, key=errors.get)


@given(genes=st.tuples(*[st.integers(0, 31)] * 3), seed=st.integers(0, 99))
def test_repair_moves_as_few_questions_as_it_can(genes, seed):
    raised = np.maximum(genes, 4)
    fewest = (raised - genes).sum() + abs(raised.sum() - 30)
    child = repaired(genes, default_rng(seed))
    assert child in VALID
    assert np.abs(np.subtract(child, genes)).sum() == fewest


def test_bits_flip_and_parents_cross_at_the_papers_rates():
    rng, zeros, ones = default_rng(0), (0, 0, 0), (31, 31, 31)
    mutated = [sum(map(int.bit_count, breed(zeros, zeros, rng))) for _ in range(4000)]
    assert np.mean(mutated) / 15 == pytest.approx(0.05, abs=0.004)
    last_bits = [breed(zeros, ones, rng)[-1] & 1 for _ in range(4000)]
    assert np.mean(last_bits) == pytest.approx(0.1 * 0.95 + 0.9 * 0.05, abs=0.02)


def test_on_eachmovie_the_search_nears_enumeration_with_under_half_its_evaluations(data):
    reading = read_ratings(data / "eachmovie/votes.csv.gz")
    corpus = Corpus.of(reading.ratings, reading.scale)
    error = validation_error(corpus, default_rng(0))
    errors = {stages: error(stages) for stages in VALID}
    close = 0
    for seed in range(10):
        calls = []
        found = fittest(recording(errors.get, calls), corpus, default_rng(seed))
        close += errors[found] <= 1.005 * min(errors.values())
        assert len(calls) < len(VALID) / 2
    assert close >= 9


def test_a_training_runs_search_is_the_same_for_the_same_seed():
    corpus = generated(200, 60)
    assert search_stages(corpus, default_rng(3)) == search_stages(corpus, default_rng(3)) in VALID


@pytest.mark.parametrize(
    ("users", "items", "lack"), [(300, 25, "more than 30 rated items"), (40, 80, "20 users")]
)
def test_too_little_data_for_a_search_is_named(users, items, lack):
    with pytest.raises(TooLittleDataError, match=lack):
        search_stages(generated(users, items), default_rng(0))

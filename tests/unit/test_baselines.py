"""Popu and D-Tree, and the neighbourhood predictor that they share with ADL."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from warmstart.methods import neighbours
from warmstart.methods.interface import Answers
from warmstart.methods.outline import outline
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import first, interview, split
from warmstart_trainer.fitting import dtree, popu
from warmstart_trainer.fitting import neighbours as fitting

STARS = Scale(0, 5)
ITEMS = 120

answer_rows = st.dictionaries(
    st.integers(0, ITEMS - 1), st.sampled_from([np.nan, 0, 1, 2, 3, 4, 5]), max_size=12
).map(lambda said: [(item, rating, True) for item, rating in said.items()])


@pytest.fixture(scope="module")
def generated():
    training, panel = split(generate_ratings(600, ITEMS, seed=1), STARS)
    return Corpus.of(training, STARS), panel


@pytest.fixture(scope="module")
def method(generated):
    return popu.fit(generated[0], (10, 20), default_rng(0))


def by_definition(model, corpus, rows):
    """One user's predicted ratings, from dense arrays and the formulas in the docs."""
    seen = corpus.seen.toarray()
    excess = (corpus.ratings.toarray() - model.item_mean) / model.spread
    residual = seen * (excess - model.bias[:, None])
    profiles = np.hstack([residual, seen - model.popularity])

    own = {item: (rating - model.item_mean[item]) / model.spread for item, rating, _ in rows}
    rated = {item: value for item, value in own.items() if not np.isnan(value)}
    bias = sum(rated.values()) / (len(rated) + neighbours.BIAS_PRIOR)
    evidence = np.zeros(2 * ITEMS)
    for item in own:
        evidence[item] = rated.get(item, bias) - bias
        evidence[ITEMS + item] = (item in rated) - model.answer_rate[item]

    product = profiles @ evidence + neighbours.BIAS_WEIGHT * bias * model.bias
    similarity = product / np.linalg.norm(profiles, axis=1)
    weight = np.maximum(similarity - max(np.sort(similarity)[-neighbours.NEAREST], 0), 0) ** 0.5
    if weight.any():
        weight *= weight.sum() / (weight @ weight)
    taste = weight @ residual / (weight @ seen + neighbours.RATING_PRIOR)
    bias -= neighbours.EXPLAINED * taste[list(rated)].sum() / (len(rated) + neighbours.BIAS_PRIOR)
    return np.clip(model.item_mean + model.spread * (bias + taste), 0, 5)


@given(st.lists(answer_rows, min_size=1, max_size=4))
def test_each_user_of_a_batch_gets_the_forecast_that_the_formulas_give(method, generated, users):
    expected = [by_definition(method.neighbours, generated[0], rows) for rows in users]
    assert method.forecast(Answers.of(users)).rating == pytest.approx(np.array(expected), abs=1e-3)


def test_working_in_small_pieces_changes_nothing(method, generated, monkeypatch):
    whole = method.forecast(generated[1].pool)
    monkeypatch.setattr(neighbours, "ITEMS_AT_ONCE", 7)
    monkeypatch.setattr(neighbours, "RATINGS_AT_ONCE", 1)
    np.testing.assert_allclose(method.forecast(generated[1].pool), whole, atol=1e-4)


def test_popu_asks_everybody_the_most_rated_items(method, generated):
    corpus, panel = generated
    counts = corpus.seen.sum(axis=0)
    asked = interview(method, panel).item.reshape(len(panel), 30)
    assert (counts[asked] == np.sort(counts)[::-1][:30]).all()


@pytest.mark.parametrize("fit", [popu.fit, dtree.fit])
def test_a_baseline_learns_from_its_answers(fit, generated):
    corpus, panel = generated
    fitted = fit(corpus, (10, 10, 10), default_rng(0))
    answers = interview(fitted, panel)
    before, after = (score(fitted, panel, said) for said in (first(answers, 0), answers))
    assert after.rmse.value < before.rmse.value


def test_dtree_asks_everybody_one_random_list_and_draws_one_tree_a_stage(generated):
    corpus, panel = generated
    one, other = (dtree.fit(corpus, (5, 5, 5), default_rng(seed)) for seed in (0, 1))
    lists = [np.unique(interview(m, panel).item.reshape(-1, 15), axis=0) for m in (one, other)]
    assert [len(each) for each in lists] == [1, 1]
    assert not np.array_equal(*lists)
    assert [len(stage["children"]) for stage in outline(one, ["title"] * ITEMS)] == [1, 1, 1]


def test_the_answer_that_points_to_an_items_fans_is_its_reason():
    user, item = np.divmod(np.arange(400 * 4), 4)
    first_taste, second_taste = user % 2, user // 2 % 2
    rating = 1.0 + 4 * np.where(item % 2, second_taste, first_taste)
    ratings = Ratings(list(map(str, range(400))), list("abcd"), user, item, rating)
    fitted = popu.fit(Corpus.of(ratings, STARS), (2,), default_rng(0))
    answers = Answers.of([[(0, 5, True), (1, 1, True)]])
    assert fitted.forecast(answers).score[0, 2] > fitted.forecast(answers).score[0, 3]
    raised = fitted.influence(answers, np.array([[2, 3]]))
    assert raised[0, 0] > 0 > raised[1, 1]
    assert raised[0, 0] > raised[1, 0]


def test_a_model_keeps_a_bounded_number_of_ratings(generated, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_RATINGS", 2_000)
    kept, sample = fitting.fit_neighbours(generated[0], default_rng(0))
    assert 2_000 - ITEMS < len(kept.residual) == sample.ratings.nnz <= 2_000
    assert kept.popularity == pytest.approx(generated[0].popularity)

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from sklearn.tree import DecisionTreeClassifier

from warmstart.errors import TooLittleDataError
from warmstart.methods.adl import Adl
from warmstart.methods.forest import SUMMARIES, UNRATED, features
from warmstart.methods.interface import Answers
from warmstart.methods.outline import outline
from warmstart.methods.ranking import answered
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import first, interview, split
from warmstart_trainer.fitting import adl, dtree, labels, popu, strategies
from warmstart_trainer.fitting.trees import UNLABELLED, answer_table, fit_tree, plant

STARS = Scale(0, 5)
STAGES = (4, 10, 16)
NAN = np.nan


def corpus_of(table, scale=STARS, **columns):
    table = np.array(table, dtype=float)
    user, item = np.nonzero(~np.isnan(table))
    users, items = (list(map(str, range(size))) for size in table.shape)
    return Corpus.of(Ratings(users, items, user, item, table[user, item], **columns), scale)


@pytest.fixture(scope="module")
def generated():
    training, panel = split(generate_ratings(800, 300, seed=0), STARS)
    return Corpus.of(training, STARS), panel


@pytest.fixture(scope="module")
def method(generated):
    return adl.fit(generated[0], STAGES, default_rng(0))


def test_users_who_answer_differently_get_different_lists(method, generated):
    answers = interview(method, generated[1])
    lists = answers.item.reshape(-1, sum(STAGES))
    assert len(np.unique(lists[:, :4], axis=0)) == 1
    assert len(np.unique(lists[:, 4:14], axis=0)) == 3
    assert len(np.unique(lists[:, 14:], axis=0)) > 3


def test_a_training_user_is_served_into_the_group_they_were_trained_in(method, generated):
    corpus, panel = generated
    table = corpus.ratings
    everything = Answers(table.indptr, table.indices, table.data, np.zeros(table.nnz, bool))
    themselves = replace(panel, users=[""] * corpus.users, pool=everything, targets=everything)
    answers = interview(method, themselves)
    for depth, count in enumerate([0, *np.cumsum(STAGES)]):
        assert np.array_equal(method.group(first(answers, count)), method.membership[depth])


def test_a_volunteered_rating_steers_the_trees_as_an_answer_does(method, generated):
    asked = first(interview(method, generated[1]), 4)
    volunteered = replace(asked, asked=~asked.asked)
    barred = answered(asked, generated[0].items)
    assert np.array_equal(method.ask(volunteered, 1, barred), method.ask(asked, 1, barred))


@given(share=st.floats(0, 1), stage=st.integers(0, 2), seed=st.integers(0, 99))
def test_a_stage_is_filled_whatever_is_barred(method, generated, share, stage, seed):
    nobody = Answers.of([[], []])
    barred = default_rng(seed).random((2, generated[0].items)) < share
    usual = method.ask(nobody, stage, np.zeros_like(barred))[0]
    for items, own in zip(method.ask(nobody, stage, barred), barred, strict=True):
        assert len(set(items)) == len(items) == min(STAGES[stage], (~own).sum())
        assert not own[items].any()
        kept = usual[~own[usual]]
        assert np.array_equal(items[: len(kept)], kept)


@pytest.mark.parametrize("fit", [adl.fit, dtree.fit, dtree.fit_literal, popu.fit])
@given(
    stages=st.lists(st.integers(1, 6), min_size=1, max_size=4).map(tuple),
    items=st.integers(5, 12),
    scale=st.sampled_from([STARS, Scale(-10, 10), Scale(0, 1), Scale(0.1, 1e6)]),
    levels=st.integers(1, 5),
    seed=st.integers(0, 99),
)
def test_any_stages_scale_and_small_catalogue_can_be_served(
    fit, stages, items, scale, levels, seed
):
    rng = default_rng(seed)
    table = rng.choice(np.linspace(scale.low, scale.high, levels), (20, items))
    table[:, 1:][rng.random((20, items - 1)) < rng.random()] = NAN
    fitted = fit(corpus_of(table, scale), stages, rng)
    served = type(fitted).from_arrays(fitted.to_arrays())
    rows = []
    for stage in range(len(stages)):
        answers = Answers.of([rows])
        (questions,) = served.ask(answers, stage, answered(answers, items))
        rows += [(item, table[0, item], True) for item in questions]
    assert len({item for item, _, _ in rows}) == len(rows) == min(items, sum(stages))
    for weighted in True, False:
        forecast = replace(served, weighted=weighted).forecast(Answers.of([rows, []]))
        assert np.isfinite(forecast.score).all()
        assert scale.low <= forecast.rating.min() <= forecast.rating.max() <= scale.high


@pytest.mark.parametrize("fit", [adl.fit, dtree.fit, popu.fit])
def test_too_few_users_are_named(fit):
    with pytest.raises(TooLittleDataError, match="10 users, and there are 3"):
        fit(corpus_of([[1, 2], [3, 4], [5, NAN]]), STAGES, default_rng(0))


def test_the_mean_predictor_gives_the_mean_of_the_users_group():
    fans, critics = [5, 5, 4], [0, 0, 1]
    corpus = corpus_of([fans] * 1500 + [critics] * 1500)
    by_first_item = replace(
        adl.SERVED, label=lambda trial, _: corpus.liked[trial.members].toarray()[:, 0].astype(int)
    )
    fitted = adl.Grower.of(corpus, by_first_item, default_rng(0)).grow((1,), default_rng(0))
    answers = Answers.of([[(0, 5, True)], [(0, 0, True)], []])
    predicted = replace(fitted, weighted=False).forecast(answers).rating
    assert predicted == pytest.approx(np.array([fans, critics, [2.5] * 3]), abs=0.02)


@given(seed=st.integers(0, 99))
def test_the_exported_tree_predicts_as_scikit_learn_does(method, generated, seed):
    corpus, rng = generated[0], default_rng(seed)
    items = rng.permutation(np.argsort(-corpus.popularity)[:20])[:6]
    table = answer_table(corpus, np.arange(corpus.users), items, method.neighbours)
    model = DecisionTreeClassifier(max_depth=5, random_state=seed)
    tree, _ = fit_tree(table, items, rng.choice([UNLABELLED, 0, 2], corpus.users), model)
    said = corpus.ratings[:, items]
    answers = Answers(said.indptr, items[said.indices], said.data, np.ones(said.nnz, bool))
    forest = plant([tree], [np.arange(3)], np.array([0]))
    walked = forest.next_group(np.zeros(corpus.users, int), answers, method.neighbours)
    assert np.array_equal(walked, model.predict(table))


@given(st.lists(st.lists(st.sampled_from([NAN, 0, 1, 2.5, 5]), max_size=6), min_size=1, max_size=4))
def test_summaries_leave_out_what_was_not_seen(method, users):
    answers = Answers.of([[(*row, True) for row in enumerate(own)] for own in users])
    table = features(answers, np.empty(0, int), method.neighbours)
    for own, summaries in zip(users, table, strict=True):
        rated = np.flatnonzero(~np.isnan(own))
        expected = [UNRATED] * len(SUMMARIES)
        if len(rated):
            unit, popularity = np.array(own)[rated] / 5, method.neighbours.popularity[rated]
            expected = [unit.mean(), np.median(unit), popularity.mean()]
        assert summaries == pytest.approx(expected, abs=1e-6)


def test_strategies_match_a_hand_calculation():
    corpus = corpus_of([[5, 0, 3], [5, 5, NAN], [5, 0, NAN], [5, 5, NAN], [0, 1, 1]])
    opinions = strategies.Opinions.of(corpus, np.arange(4), trend=np.ones(3))
    assert strategies.popularity(opinions) == pytest.approx([4, 4, 1])
    assert strategies.variance(opinions) == pytest.approx([0, 0.25, 0])
    assert strategies.total_variance(opinions) == pytest.approx([0, 1, 0])
    assert strategies.popular_entropy(opinions) == pytest.approx([0, np.log(4) * np.log(2), 0])


def test_sigma_labels_only_users_whose_precision_exceeds_it(method):
    corpus = corpus_of([[5] * liked + [1] * (10 - liked) for liked in (7, 8, 9, 10)])
    lists = [np.arange(10)] * 3
    trial = labels.Trial(corpus, method.neighbours, 0, np.arange(4), np.empty(0, int), lists)
    given_labels = labels.above_sigma(labels.list_precision(trial), default_rng(0))
    assert (given_labels != UNLABELLED).tolist() == [False, False, True, True]


def test_a_strategy_that_is_worse_for_all_still_labels_those_it_suits_most():
    merit = np.array([[0.9, 0.0], [0.8, 0.0], [0.5, 0.2]])
    assert labels.most_suited(merit, default_rng(0)).tolist() == [0, 0, 1]


def test_popularity_fades_with_age_and_being_asked_does_not_refresh_it():
    time = np.tile([0.0, 100.0, 100.0], 999)
    asked = np.tile([False, False, True], 999)
    corpus = corpus_of([[3, 3, 3]] * 999, time=time, asked=asked)
    assert strategies.trend(corpus, half_life=1) == pytest.approx([2 / 3, 4 / 3, 1], abs=1e-3)


def test_the_outline_tells_what_the_trees_do():
    corpus = corpus_of([[5, 4, NAN]] * 30 + [[1, NAN, 2]] * 10)
    recipe = replace(adl.SERVED, summaries=False, label=lambda trial, _: trial.members // 30)
    fitted = adl.Grower.of(corpus, recipe, default_rng(0)).grow((1,), default_rng(0))

    def lines(branches, depth=0):
        for branch in branches:
            yield "  " * depth + branch["label"]
            yield from lines(branch["children"], depth + 1)

    assert list(lines(json.loads(json.dumps(outline(fitted, ["Alien", "Babe", "Casino"]))))) == [
        "Stage 1",
        "  everybody",
        "    asks",
        "      Alien",
        "    if Alien is rated above 3",
        "      go to group 1 (A, 75% of users)",
        "    otherwise",
        "      go to group 2 (B, 25% of users)",
    ]


def test_serving_does_not_import_scikit_learn():
    check = f"import sys, {Adl.__module__}; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_on_eachmovie_adl_matches_popu_and_no_group_dominates(data):
    reading = read_ratings(data / "eachmovie/votes.csv.gz")
    training, panel = split(reading.ratings, reading.scale)
    corpus = Corpus.of(training, reading.scale)
    fitted, baseline = (fit(corpus, STAGES, default_rng(0)) for fit in (adl.fit, popu.fit))
    ours, theirs = (score(each, panel, interview(each, panel)) for each in (fitted, baseline))
    assert ours.rmse.value <= theirs.rmse.value <= 1.272
    assert min(ours.ndcg.value, theirs.ndcg.value) >= 0.393
    assert np.bincount(fitted.group(interview(fitted, panel))).max() <= 0.6 * len(panel)

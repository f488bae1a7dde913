"""Asking about an item must not make it look more widely seen."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.methods.interface import Answers
from warmstart.methods.ranking import answered
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_console.reading import read_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation import protocol
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.fitters import FITTERS
from warmstart_trainer.publishing.promotion import MARGINS

SCALE = Scale(0, 5)
ITEMS, ROUNDS, ARRIVALS = 120, 10, 150
ANSWER_CHANCE, VOLUNTEER_CHANCE = 0.6, 0.1


def ratings_of(rated, asked):
    """From two [users, items] tables: the ratings, NaN for none, and what was asked."""
    user, item = np.nonzero(~np.isnan(rated) | asked)
    users, items = ([str(index) for index in range(count)] for count in rated.shape)
    return Ratings(users, items, user, item, rated[user, item], asked=asked[user, item])


def as_if_volunteered(ratings):
    return replace(ratings.where(~np.isnan(ratings.rating)), asked=None)


def retrain(method, imported, prepare):
    """Interview each round's new users with a model fitted to all that went before.

    Gives the last corpus, and how far the ten most asked items' share of all popularity is
    overstated after each round.
    """
    rng = np.random.default_rng(0)
    world = generate_ratings(imported + ROUNDS * ARRIVALS, ITEMS, seed=0)
    truth = np.full((len(world.users), ITEMS), np.nan)
    truth[world.user, world.item] = world.rating
    really_seen = (~np.isnan(truth)).mean(axis=0)
    rated, asked = truth[:imported], np.zeros((imported, ITEMS), dtype=bool)
    corpus, inflation = Corpus.of(ratings_of(rated, asked), SCALE), []
    for arrivals in np.split(truth[imported:], ROUNDS):
        model = FITTERS[method](corpus, (4, 3, 3), rng)
        luck = rng.random(arrivals.shape)
        replies = np.where(luck < ANSWER_CHANCE, arrivals, np.nan)
        questions = interview(model, replies)
        volunteered = np.where(luck < VOLUNTEER_CHANCE, arrivals, np.nan)
        rated = np.vstack([rated, np.where(questions, replies, volunteered)])
        asked = np.vstack([asked, questions])
        corpus = Corpus.of(prepare(ratings_of(rated, asked)), SCALE)
        most_asked = np.argsort(-asked.sum(axis=0))[:10]
        believed, real = (p[most_asked].sum() / p.sum() for p in (corpus.popularity, really_seen))
        inflation.append(believed / real)
    return corpus, np.array(inflation)


def interview(model, replies):
    rows = [[] for _ in replies]
    for stage in range(len(model.stages)):
        answers = Answers.of(rows)
        lists = model.ask(answers, stage, answered(answers, replies.shape[1]))
        for own, reply, items in zip(rows, replies, lists, strict=True):
            own.extend((item, reply[item], True) for item in items)
    return answered(Answers.of(rows), replies.shape[1])


@pytest.mark.parametrize(("method", "imported"), [("popu", 300), ("popu", 30), ("posterior", 30)])
def test_ten_rounds_of_retraining_do_not_inflate_the_asked_items(method, imported):
    corpus, corrected = retrain(method, imported, prepare=lambda ratings: ratings)
    _, uncorrected = retrain(method, imported, prepare=as_if_volunteered)

    # The first list is the luckiest items of a small sample, so the first round starts above 1.
    assert corrected[0] == pytest.approx(1, abs=0.15)
    assert corrected == pytest.approx(corrected[0], abs=0.1)
    assert uncorrected[-1] > uncorrected[0] + 0.5
    lift = ANSWER_CHANCE / VOLUNTEER_CHANCE
    assert corpus.exposure.lift * corrected[-1] == pytest.approx(lift, rel=0.1)


def test_being_asked_together_does_not_make_items_look_seen_together():
    rng = np.random.default_rng(0)
    seen = rng.random((2000, 40)) < 0.4
    asked = np.zeros_like(seen)
    asked[200:1100, :5] = asked[1100:, 5:10] = True
    reported = seen & (asked | (np.arange(2000) < 200)[:, None])
    ratings = ratings_of(np.where(reported, rng.integers(0, 6, seen.shape), np.nan), asked)

    def correlation(ratings):
        seen = FITTERS["posterior"](Corpus.of(ratings, SCALE), (4,), rng).model.seen.of(range(5))
        covariance = (seen.loading @ seen.loading.T)[np.triu_indices(5, 1)].mean()
        return covariance / (seen.base * (1 - seen.base)).mean()

    assert correlation(ratings) == pytest.approx(0, abs=0.05)
    assert correlation(as_if_volunteered(ratings)) > 0.15


def test_without_questions_popularity_is_the_share_of_users_who_rated():
    rated = np.array([[0, 5, np.nan], [3, np.nan, np.nan], [np.nan] * 3])
    corpus = Corpus.of(ratings_of(rated, np.zeros((3, 3), dtype=bool)), SCALE)

    assert corpus.popularity.tolist() == [1, 0.5, 0]
    assert corpus.exposure.answer_chance == 0.75


def test_with_only_questions_popularity_is_the_share_of_them_that_got_a_rating():
    rng, share = np.random.default_rng(0), np.array([0.1, 0.3, 0.5, 0.2, 0.6, 0])
    asked = rng.random((4000, 6)) < [1, 1, 1, 0.2, 0.2, 0]
    rated = np.where(asked & (rng.random(asked.shape) < share), 4.0, np.nan)
    asked[0, 5], rated[0, 5] = True, 4  # One lucky answer.

    popularity = Corpus.of(ratings_of(rated, asked), SCALE).popularity
    assert popularity == pytest.approx([0.1, 0.3, 0.5, 0.2, 0.6, 0.05], abs=0.04)


@given(volunteering=st.floats(0, 0.2), answering=st.floats(0.3, 0.75), seed=st.integers(0, 99))
def test_popularity_keeps_its_proportions_whatever_the_chances(volunteering, answering, seed):
    rng, share = np.random.default_rng(seed), np.linspace(0.6, 0.2, 8)
    asked = np.outer(np.arange(8000) >= 4000, np.arange(8) < 3)
    chance = np.where(asked, answering, np.where(asked.any(axis=1), volunteering, 1)[:, None])
    rated = np.where(rng.random(asked.shape) < share * chance, 4.0, np.nan)

    popularity = Corpus.of(ratings_of(rated, asked), SCALE).popularity
    assert popularity / popularity.sum() == pytest.approx(share / share.sum(), abs=0.015)


def test_the_chance_of_an_answer_is_learnt_from_many_answers_and_not_from_a_few():
    rng = np.random.default_rng(0)
    asked = np.outer(np.arange(4000) >= 1000, np.arange(20) < 10)
    chance = np.where(asked, 0.3, ~asked.any(axis=1, keepdims=True))
    rated = np.where(rng.random(asked.shape) < 0.5 * chance, 4.0, np.nan)

    for users, expected in (1001, 0.75), (4000, 0.3):
        exposure = Corpus.of(ratings_of(rated[:users], asked[:users]), SCALE).exposure
        assert exposure.answer_chance == pytest.approx(expected, abs=0.03)


def test_imported_users_who_are_asked_only_what_they_have_not_rated_do_not_lower_that_chance():
    seen = np.random.default_rng(0).random((1000, 20)) < 0.5
    asked = ~seen & (np.arange(20) < 10)

    corpus = Corpus.of(ratings_of(np.where(seen, 4.0, np.nan), asked), SCALE)
    assert corpus.exposure.answer_chance == 0.75


@pytest.mark.parametrize(
    ("arrivals", "answering", "volunteering"),
    [(1, 0, 0), (5, "everything", 0), (700, 1, 1), (700, 0.8, 0.1), (700, 0.8, 0), (700, 0.3, 0)],
)
def test_interviewed_users_do_not_spoil_a_model_of_eachmovie(
    data, arrivals, answering, volunteering
):
    reading, rng = read_ratings(data / "eachmovie/Vote.txt"), np.random.default_rng(0)
    known, _ = protocol.split(reading.ratings, SCALE)
    training, panel = protocol.split(known, SCALE, "validation:")
    truth = np.full((len(training.users), len(training.items)), np.nan)
    truth[training.user, training.item] = training.rating
    truth = rng.permutation(truth[np.unique(training.user)])
    history, newcomers = truth[:700], truth[700 : 700 + arrivals]

    def fitted(rated, asked):
        corpus = Corpus.of(ratings_of(rated, asked), SCALE)
        return {name: FITTERS[name](corpus, (4, 3, 3), rng) for name in ("posterior", "adl")}

    before = fitted(history, np.zeros(history.shape, dtype=bool))
    luck = rng.random(newcomers.shape)
    if answering == "everything":
        replies = np.nan_to_num(newcomers, nan=4)
    else:
        replies = np.where(luck < answering, newcomers, np.nan)
    questions = interview(before["posterior"], replies)
    said = np.where(questions, replies, np.where(luck < volunteering, newcomers, np.nan))
    asked = np.vstack([np.zeros(history.shape, dtype=bool), questions])

    for name, method in fitted(np.vstack([history, said]), asked).items():
        old, new = (score(m, panel, protocol.interview(m, panel)) for m in (before[name], method))
        assert new.rmse.value < old.rmse.value * (1 + MARGINS["RMSE"]), name
        assert new.ndcg.value > old.ndcg.value * (1 - MARGINS["nDCG@10"]), name

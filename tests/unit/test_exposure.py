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
from warmstart_trainer import exposure
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitters import FITTERS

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
        lists = model.ask(answers, stage, answered(answers, ITEMS))
        for own, reply, items in zip(rows, replies, lists, strict=True):
            own.extend((item, reply[item], True) for item in items)
    return answered(Answers.of(rows), ITEMS)


@pytest.mark.parametrize(("method", "imported"), [("popu", 300), ("popu", 30), ("posterior", 30)])
def test_ten_rounds_of_retraining_do_not_inflate_the_asked_items(method, imported):
    corpus, corrected = retrain(method, imported, prepare=lambda ratings: ratings)
    _, uncorrected = retrain(method, imported, prepare=as_if_volunteered)

    # The first list is the luckiest items of a small sample, so the first round starts above 1.
    assert corrected[0] == pytest.approx(1, abs=0.15)
    assert corrected == pytest.approx(corrected[0], abs=0.1)
    assert uncorrected[-1] > uncorrected[0] + 0.5
    assert corpus.report_chance[exposure.ASKED] == pytest.approx(ANSWER_CHANCE, abs=0.1)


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
    assert corpus.report_chance[exposure.ASKED] == 0.75


def test_with_only_questions_popularity_is_the_share_of_them_that_got_a_rating():
    asked = np.arange(100)[:, None] < [100, 40, 1]
    rated = np.where(np.arange(100)[:, None] < [30, 20, 1], 4.0, np.nan)

    assert Corpus.of(ratings_of(rated, asked), SCALE).popularity == pytest.approx([0.3, 0.5, 0.05])


@given(
    rate=st.lists(st.floats(0.05, 1), min_size=4, max_size=4),
    questions=st.lists(st.integers(10, 900), min_size=4, max_size=4),
    volunteering=st.floats(0, 1),
    answering=st.floats(0.05, 1),
)
def test_expected_counts_give_back_the_chances_and_the_seen_rates(
    rate, questions, volunteering, answering
):
    occasions = np.array([[200] * 4, np.subtract(1000, questions), questions])
    chance = np.array([1, volunteering, answering])
    reports = occasions * np.outer(chance, rate)

    assert exposure.report_chance(reports, occasions) == pytest.approx(chance, abs=0.01)
    assert exposure.seen_rate(reports, occasions, chance) == pytest.approx(rate)

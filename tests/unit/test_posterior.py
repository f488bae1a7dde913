"""The posterior method against its definitions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers
from warmstart.methods.posterior.belief import Readout, TasteModel
from warmstart.methods.posterior.peers import Peers
from warmstart.methods.posterior.questions import most_informative
from warmstart.methods.ranking import answered, best, rated
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitting import posterior

STARS, ITEMS, TRAITS, CHANCE = Scale(0, 5), 12, 4, 0.75
seeds = st.integers(0, 1000)
replies = st.dictionaries(st.integers(0, ITEMS - 1), st.sampled_from([np.nan, 0.0, 3.0, 5.0]))


def fit(ratings, scale=STARS, stages=(4, 3, 3)):
    return posterior.fit(Corpus.of(ratings, scale), stages, np.random.default_rng(0))


def random_model(seed):
    rng = np.random.default_rng(seed)

    def readout(low, high, spread):
        loading = rng.normal(0, spread, (ITEMS, TRAITS))
        return Readout(rng.uniform(low, high, ITEMS), loading, rng.uniform(0.1, 1, ITEMS))

    return TasteModel(readout(0.2, 0.8, 0.1), readout(1, 4, 0.5), CHANCE)


def asked(replies):
    return Answers.of([[(item, rating, True) for item, rating in replies.items()]])


def kalman(observations):
    """The belief after each (row, surprise at z = 0, noise) in turn."""
    mean, covariance = np.zeros(TRAITS), np.eye(TRAITS)
    for row, surprise, noise in observations:
        gain = covariance @ row / (row @ covariance @ row + noise)
        mean = mean + gain * (surprise - row @ mean)
        covariance = covariance - np.outer(gain, row @ covariance)
    return mean, covariance


@given(seeds, replies, st.sets(st.integers(0, ITEMS - 1)))
def test_the_belief_is_that_of_a_kalman_filter(seed, replies, volunteered):
    model = random_model(seed)
    (p, w, n), (mu, h, noise) = model.seen, model.rating
    ratings = {item: rating for item, rating in replies.items() if not np.isnan(rating)}
    volunteered &= set(ratings)
    share = min(1, len(volunteered) / p.sum())
    chances = [CHANCE if i in set(replies) - volunteered else share for i in range(ITEMS)]
    mean, covariance = kalman(
        [(c * w[i], (i in ratings) - c * p[i], c * n[i]) for i, c in enumerate(chances) if c]
        + [(h[i], rating - mu[i], noise[i]) for i, rating in ratings.items()]
    )

    belief = model.believe(Answers.of([[(i, r, i not in volunteered) for i, r in replies.items()]]))

    assert belief.mean[0] == pytest.approx(mean, abs=1e-9)
    assert belief.covariance[0] == pytest.approx(covariance, abs=1e-9)


@given(seeds, replies)
def test_each_question_is_the_one_expected_to_remove_most_doubt(seed, replies):
    model, answers, stakes = random_model(seed), asked(replies), np.diag([4.0, 3, 2, 1])
    (p, w, n), (_, h, noise) = model.seen, model.rating
    belief = model.believe(answers)
    rated_chance = CHANCE * np.clip(p + w @ belief.mean[0], 0.01, 1)

    def shrinkage(covariance, row, noise):
        return np.outer(covariance @ row, covariance @ row) / (row @ covariance @ row + noise)

    def by_seen(covariance, i):
        return shrinkage(covariance, CHANCE * w[i], CHANCE * n[i])

    def by_rating(covariance, i):
        return rated_chance[i] * shrinkage(covariance, h[i], noise[i])

    (picks,) = most_informative(
        model, stakes, belief, np.arange(ITEMS), answered(answers, ITEMS), 4
    )

    left, doubt = set(range(ITEMS)) - set(replies), belief.covariance[0]
    assert len(picks) == min(4, len(left))
    for pick in picks:
        worth = {i: np.trace(stakes @ (by_seen(doubt, i) + by_rating(doubt, i))) for i in left}
        assert worth[pick] == pytest.approx(max(worth.values()))
        left.remove(pick)
        doubt = doubt - by_seen(doubt, pick)
        doubt = doubt - by_rating(doubt, pick)


def random_peers(seed):
    """Forty peers, who vote on all items but the first two."""
    rng = np.random.default_rng(seed)
    seen = rng.random((40, ITEMS - 2)) < 0.5
    history = np.stack([seen, seen & (rng.random(seen.shape) < 0.5)], axis=1).astype(float)
    return Peers(random_model(seed), np.arange(2, ITEMS), rng.normal(size=(40, TRAITS)), history)


def likelihoods(peers, replies):
    """Each peer's tempered likelihood of each answer that is about one of their items."""
    (p, w, _), (mu, h, noise) = peers.model.seen, peers.model.rating
    known = {item: rating for item, rating in replies.items() if item >= 2}
    power = min(1, 3 / np.sqrt(len(known) or 1))

    def of(i, rating):
        q = (peers.history[:, 0, i - 2] + np.clip(p[i] + peers.taste @ w[i], 0.02, 0.999)) / 2
        if np.isnan(rating):
            return 1 - CHANCE * q
        return q * np.exp(-0.3 * (rating - mu[i] - peers.taste @ h[i]) ** 2 / noise[i])

    return {item: of(item, rating) ** power for item, rating in known.items()}


def weighted_vote(peers, factors):
    weights = np.prod([np.ones(40), *factors], axis=0)
    return np.average(peers.history, axis=0, weights=weights), weights / weights.sum()


@given(seeds, replies)
def test_peers_vote_by_the_likelihood_of_the_answers(seed, replies):
    peers = random_peers(seed)
    (seen, liked), weights = weighted_vote(peers, likelihoods(peers, replies).values())
    effective = 1 / (weights @ weights)
    silent = np.isnan([replies.get(item, 0) for item in peers.items])

    vote = peers.vote(asked(replies))

    assert vote.seen[0, ~silent] == pytest.approx(seen[~silent], abs=1e-4)
    assert vote.liked[0, ~silent] == pytest.approx(liked[~silent], abs=1e-4)
    trust = effective / (effective + 25) * (1 - effective / 40) ** 2
    assert vote.trust == pytest.approx(trust, abs=1e-4)


def test_not_seen_hardly_lowers_the_vote_on_that_same_item():
    """Half of the peers saw it, and all tastes predict a half. The weights alone give 0.35."""
    peers = random_peers(0)
    seen = peers.model.seen._replace(base=np.full(ITEMS, 0.5))
    peers = replace(peers, model=replace(peers.model, seen=seen), taste=0 * peers.taste)
    peers.history[:, 0, 0] = np.arange(40) % 2

    assert peers.vote(asked({2: np.nan})).seen[0, 0] == pytest.approx(0.5, abs=0.02)


@given(seeds, replies)
def test_an_answer_sways_the_vote_by_what_it_would_lose_without_it(seed, replies):
    peers = random_peers(seed)
    factors = likelihoods(peers, replies)
    with_all, _ = weighted_vote(peers, factors.values())

    sway = np.stack(peers.sway(asked(replies), np.array([[0, 5]])), axis=1)

    assert not sway[:, :, 0].any()
    for item, own in zip(replies, sway, strict=True):
        without, _ = weighted_vote(peers, [f for other, f in factors.items() if other != item])
        assert own[:, 1] == pytest.approx((with_all - without)[:, 5 - 2], abs=1e-4)


def test_being_asked_wins_an_item_no_votes():
    """All ten items are seen by 40%, but most users were asked about five and said no more."""
    rng = np.random.default_rng(0)
    seen, imported = rng.random((1500, 10)) < 0.4, np.arange(1500)[:, None] < 500
    questions = ~imported & (np.arange(10) < 5)
    user, item = np.nonzero(questions | (seen & imported))
    stars = np.where(seen[user, item], rng.integers(6, size=len(user)), np.nan)
    users, items = [*map(str, range(1500))], [*map(str, range(10))]
    method = fit(Ratings(users, items, user, item, stars, asked=questions[user, item]))

    among_imported = seen[:500, method.peers.items].mean(axis=0)
    assert method.peers.vote(asked({})).seen[0] == pytest.approx(among_imported, abs=0.01)


@pytest.fixture(scope="module")
def two_camps():
    """Even users love the even items and loathe the odd ones; odd users are the reverse."""
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((400, 20)) < 0.7)
    stars = np.where(user % 2 == item % 2, 4, 0) + rng.integers(2, size=len(user))
    return fit(Ratings([*map(str, range(400))], [*map(str, range(20))], user, item, stars * 1.0))


def test_two_answers_place_a_user_in_their_camp(two_camps):
    answers = asked({0: 5.0, 1: 0.0})
    forecast = two_camps.forecast(answers)

    assert forecast.rating[0] == pytest.approx([4.5, 0.5] * 10, abs=0.5)
    assert set(best(forecast.score, rated(answers, 20), 9)[0]) == set(range(2, 20, 2))


def test_an_answer_is_credited_with_the_items_that_it_raised(two_camps):
    influence = two_camps.influence(asked({0: 5.0, 1: np.nan}), np.array([[2, 3]]))

    assert influence[0, 0] > 5 * abs(influence[1, 0])
    assert influence[0, 1] < 0


def test_the_stored_first_stage_is_the_one_that_would_be_worked_out(two_camps):
    unprepared = replace(two_camps, opening=np.empty(0, dtype=int))
    (worked_out,) = unprepared.ask(asked({}), 0, np.zeros((1, 20), dtype=bool))

    assert two_camps.opening.tolist() == worked_out.tolist()


def test_the_units_of_the_scale_change_nothing():
    ratings, answers = generate_ratings(200, 40, seed=0), asked({0: 5.0, 1: np.nan, 2: 1.0})
    stars = fit(ratings)
    points = fit(replace(ratings, rating=40 * ratings.rating - 100), Scale(-100, 100))
    in_stars = stars.forecast(answers)
    in_points = points.forecast(replace(answers, rating=40 * answers.rating - 100))

    assert points.opening.tolist() == stars.opening.tolist()
    assert in_points.score == pytest.approx(in_stars.score, rel=1e-4)
    assert in_points.rating == pytest.approx(40 * in_stars.rating - 100, abs=1e-3)


def test_questions_go_on_past_the_usual_candidates():
    method = fit(generate_ratings(200, 500, seed=0), stages=(10,))
    rarest = np.argsort(method.model.seen.base)[:12]
    (items,) = method.ask(asked({}), 0, ~np.isin(np.arange(500), rarest)[None])

    assert len(set(items) & set(rarest)) == 10


def test_ratings_that_are_all_the_same_are_refused():
    ratings = generate_ratings(50, 20, seed=0)

    with pytest.raises(TooLittleDataError, match="differ"):
        fit(replace(ratings, rating=np.full(len(ratings), 4.0)))

"""What every questionnaire method promises, whatever it is fitted to."""

from dataclasses import replace

import numpy as np
import pytest

from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers
from warmstart.methods.model import pack, unpack
from warmstart.methods.ranking import answered
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.evaluation.metrics import score
from warmstart_trainer.evaluation.protocol import interview, of_users, split
from warmstart_trainer.fitters import FITTERS

STARS, STAGES, ITEMS = Scale(0, 5), (4, 3, 3), 80
RATINGS = generate_ratings(600, ITEMS, seed=0)
TRAINING, PANEL = split(RATINGS, STARS)
MIXED = Answers.of(
    [
        [],
        [(3, np.nan, True), (5, np.nan, True)],
        [(3, 5.0, True), (7, 0.0, False), (9, np.nan, True), (11, np.nan, False)],
        [(item, float(item % 6), False) for item in range(ITEMS)],
    ]
)


@pytest.fixture(scope="module", params=FITTERS)
def fit(request):
    def fit(ratings, scale=STARS, stages=STAGES):
        return FITTERS[request.param](Corpus.of(ratings, scale), stages, np.random.default_rng(0))

    return fit


@pytest.fixture(scope="module")
def method(fit):
    return fit(TRAINING)


def assert_serves(method, items, scale=STARS):
    """Two users, of whom one has seen nothing, get whole lists of new items, and forecasts."""
    rows = [[], []]
    for stage, length in enumerate(method.stages):
        answers = Answers.of(rows)
        lists = method.ask(answers, stage, answered(answers, items))
        for own, questions, reply in zip(rows, lists, (scale.high, np.nan), strict=True):
            assert len(questions) == min(length, items - len(own))
            own.extend((item, reply, True) for item in questions.tolist())
            assert len({item for item, _, _ in own}) == len(own)
    forecast = method.forecast(Answers.of(rows))
    assert forecast.score.shape == forecast.rating.shape == (2, items)
    assert np.isfinite(forecast.score).all()
    assert scale.low <= forecast.rating.min() <= forecast.rating.max() <= scale.high


@pytest.mark.parametrize("stages", [(1,), STAGES, (1, 1, 1, 1, 1), (50, 50)])
def test_any_stage_lengths_are_served(fit, stages):
    method = fit(TRAINING, stages=stages)

    assert method.stages == stages
    assert_serves(method, ITEMS)


def test_a_catalogue_of_five_items_is_served(fit):
    assert_serves(fit(generate_ratings(60, 5, seed=0)), 5)


def test_a_catalogue_of_100_000_mostly_unrated_items_is_served(fit):
    assert_serves(fit(generate_ratings(100, 100_000, seed=0)), 100_000)


@pytest.mark.parametrize("scale", [Scale(-10, 10), Scale(0, 0.01), Scale(1000, 1e6)], ids=str)
def test_any_scale_is_served(fit, scale):
    ratings = replace(TRAINING, rating=np.interp(TRAINING.rating, [0, 5], [scale.low, scale.high]))
    assert_serves(fit(ratings, scale), ITEMS, scale)


def test_ratings_that_nobody_liked_are_served(fit):
    assert_serves(fit(TRAINING.where(TRAINING.rating < STARS.liked)), ITEMS)


def test_ratings_that_all_came_from_questionnaires_are_served(fit):
    answers = np.where(np.arange(len(TRAINING)) % 3, TRAINING.rating, np.nan)
    assert_serves(fit(replace(TRAINING, rating=answers, asked=answers != -1)), ITEMS)


@pytest.mark.parametrize("rating", [[], [4.0], [1.0, 5.0], [np.nan] * 50])
def test_too_little_data_is_refused_with_what_is_needed(fit, rating):
    user = np.arange(len(rating))
    ratings = Ratings(list(map(str, user)), ["a"], user, 0 * user, np.array(rating))

    with pytest.raises(TooLittleDataError, match="needs"):
        fit(ratings)


@pytest.mark.parametrize("stage", range(len(STAGES)))
def test_only_open_items_are_asked_however_few(method, stage):
    barred = np.random.default_rng(stage).random((4, ITEMS)) < [[0.97], [0.5], [0.9], [0]]
    barred |= answered(MIXED, ITEMS)

    for items, closed in zip(method.ask(MIXED, stage, barred), barred, strict=True):
        assert not closed[items].any()
        assert len(set(items.tolist())) == len(items) == min(STAGES[stage], (~closed).sum())


def test_a_user_gets_the_same_alone_as_in_a_batch(method):
    lists, forecast = method.ask(MIXED, 1, answered(MIXED, ITEMS)), method.forecast(MIXED)

    for user in range(len(MIXED)):
        alone = of_users(MIXED, slice(user, user + 1))
        assert method.ask(alone, 1, answered(alone, ITEMS))[0].tolist() == lists[user].tolist()
        for own, batched in zip(method.forecast(alone), forecast, strict=True):
            assert own[0] == pytest.approx(batched[user], rel=1e-5)


def test_each_answer_has_an_influence_on_each_recommendation(method):
    influence = method.influence(MIXED, np.tile([20, 30, 40], (len(MIXED), 1)))

    assert influence.shape == (len(MIXED.item), 3)
    assert np.isfinite(influence).all()
    assert influence.any()


def test_a_stored_method_is_the_same_method(method):
    stored = type(method).from_arrays(unpack(pack(method.to_arrays())))

    assert stored.stages == method.stages
    np.testing.assert_array_equal(interview(stored, PANEL).item, interview(method, PANEL).item)
    np.testing.assert_array_equal(stored.forecast(MIXED), method.forecast(MIXED))


def test_the_same_seed_gives_the_same_method(fit, method):
    np.testing.assert_equal(fit(TRAINING).to_arrays(), method.to_arrays())


def test_predictions_improve_as_more_is_known(method):
    known = (Answers.of([[]] * len(PANEL)), interview(method, PANEL), PANEL.pool)
    nothing, interviewed, everything = (score(method, PANEL, each).rmse.value for each in known)

    assert nothing > interviewed > everything


def test_changing_the_hidden_targets_changes_nothing(fit, method):
    pairs = zip(PANEL.targets.user, PANEL.targets.item, strict=True)
    targets = {(int(PANEL.users[user]) - 1, item) for user, item in pairs}
    hidden = [pair in targets for pair in zip(RATINGS.user, RATINGS.item, strict=True)]
    flipped = replace(RATINGS, rating=np.where(hidden, 5 - RATINGS.rating, RATINGS.rating))
    training, panel = split(flipped, STARS)
    refitted = fit(training)
    before, after = interview(method, PANEL), interview(refitted, panel)

    np.testing.assert_array_equal(panel.targets.rating, 5 - PANEL.targets.rating)
    np.testing.assert_array_equal(after.item, before.item)
    np.testing.assert_array_equal(refitted.forecast(after), method.forecast(before))

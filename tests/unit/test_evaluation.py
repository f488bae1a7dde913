"""The protocol, the metrics and `warmstart evaluate`."""

import hashlib
import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from warmstart.errors import InvalidInputError, TooLittleDataError
from warmstart.methods.interface import Answers, Forecast
from warmstart.methods.ranking import best
from warmstart.scale import Scale
from warmstart_console.commands.evaluate import command
from warmstart_console.generate import generate_ratings, write_eachmovie
from warmstart_trainer.evaluation.metrics import Measure, score
from warmstart_trainer.evaluation.protocol import Panel, as_table, interview, split

STARS = Scale(0, 5)
RATINGS = generate_ratings(150, 3000, seed=0)


class Unmoved:
    """Asks and recommends in one order, and predicts 3, whatever it is told."""

    stages = (2, 1)

    def __init__(self, order):
        self.order = order

    def ask(self, answers, stage, barred):
        return best(self.order, barred, self.stages[stage])

    def forecast(self, answers):
        scores = np.tile(self.order, (len(answers), 1))
        return Forecast(scores, np.full(scores.shape, 3.0))


def panel_of(pools, targets, items):
    pool, target = (
        Answers.of([(item, rating, False) for item, rating in own.items()] for own in users)
        for users in (pools, targets)
    )
    return Panel([""] * len(pools), pool, target, np.zeros(items, dtype=bool), STARS)


def rows(users, table):
    columns = (table.user, table.item, table.rating)
    return {(users[u], RATINGS.items[i], r) for u, i, r in zip(*columns, strict=True)}


def test_the_split_follows_the_hashes():
    def hashed(text):
        return int(hashlib.sha256(text.encode()).hexdigest()[:16], 16)

    everything = rows(RATINGS.users, RATINGS)
    trained = {row for row in everything if hashed(row[0]) % 5}
    catalogue = {item for _, item, _ in trained}
    held_out = {row for row in everything - trained if row[1] in catalogue}
    targets = {row for row in held_out if hashed(f"{row[0]}:{row[1]}") % 4 == 0}
    tested = {user for user, _, _ in targets}

    training, panel = split(RATINGS, STARS)

    assert rows(training.users, training) == trained
    assert rows(panel.users, panel.targets) == targets
    assert rows(panel.users, panel.pool) == {row for row in held_out - targets if row[0] in tested}


def test_a_salt_holds_out_other_users_even_among_the_training_users():
    training, test = split(RATINGS, STARS)
    _, validation = split(training, STARS, salt="validation")

    assert len(validation) > 10
    assert not set(validation.users) & set(test.users)


def test_a_capped_panel_is_part_of_the_whole_one():
    (_, whole), (training, capped) = split(RATINGS, STARS), split(RATINGS, STARS, most_users=5)

    assert 0 < len(capped) <= 5
    assert set(capped.users) < set(whole.users)
    assert len(set(training.user)) == len(RATINGS.users) - 5


def test_a_split_with_nobody_to_test_is_refused():
    with pytest.raises(TooLittleDataError, match="too few"):
        split(RATINGS.where(np.arange(1)), STARS)


def test_an_interview_answers_from_the_pool_and_never_from_the_targets():
    panel = panel_of([{0: 5, 2: 0, 3: 1}], [{1: 4}], items=4)
    answers = interview(Unmoved(-np.arange(4)), panel)

    assert answers.item.tolist() == [0, 1, 2]
    np.testing.assert_array_equal(answers.rating, [5, np.nan, 0])


def test_the_metrics_agree_with_a_hand_calculation():
    panel = panel_of([{0: 5}, {}], [{2: 5, 19: 4, 1: 1}, {5: 3}], items=20)
    method = Unmoved(-np.arange(20))
    scores = score(method, panel, interview(method, panel))

    assert scores.rmse.value == pytest.approx(np.sqrt((4 + 1 + 4 + 0) / 4))
    # Only the first user has likes, and one of the two is second on the list.
    assert scores.ndcg.value == pytest.approx((1 / np.log2(3)) / (1 + 1 / np.log2(3)))
    assert scores.precision.value == pytest.approx(0.1)
    assert scores.answered.value == pytest.approx(1 / 6)
    assert scores.coverage == 11 / 20


@given(st.dictionaries(st.integers(1, 29), st.integers(0, 5)), st.permutations(range(30)))
def test_ndcg_agrees_with_scikit_learn(targets, order):
    panel = panel_of([{}], [{0: 5} | targets], items=30)
    expected = ndcg_score(as_table(panel.targets, 30) >= STARS.liked, [order], k=10)

    assert score(Unmoved(np.array(order)), panel, panel.pool).ndcg.value == pytest.approx(expected)


def test_an_interval_is_as_wide_as_theory_says_and_pairing_removes_what_users_share():
    rng = np.random.default_rng(0)
    values, ones = rng.normal(size=400), np.ones(400)
    _, low, high = Measure(values, ones).estimate(rng)

    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(400), rel=0.1)
    assert Measure(values + 0.01, ones).minus(Measure(values, ones), rng) == pytest.approx(
        (0.01, 0.01, 0.01)
    )


@pytest.fixture(scope="module")
def evaluate(tmp_path_factory):
    def evaluate(*arguments, users=120):
        votes, _ = write_eachmovie(tmp_path_factory.mktemp("votes"), users, 40, seed=0)
        return CliRunner().invoke(command, [str(votes), *arguments], catch_exceptions=False)

    return evaluate


def test_json_has_every_method_from_no_questions_to_the_whole_pool(evaluate):
    methods = json.loads(evaluate("--json", "--stages", "3,2").stdout)["methods"]

    assert set(methods) == {"adl", "dtree", "popu", "posterior"}
    for outcomes in methods.values():
        assert [outcome["questions"] for outcome in outcomes] == [0, 5, None]
        assert [outcome["answered"] is None for outcome in outcomes] == [True, False, True]
        assert all(o["rmse"]["low"] < o["rmse"]["value"] < o["rmse"]["high"] for o in outcomes)


def test_the_table_and_the_plot_are_written(evaluate, tmp_path):
    result = evaluate("--methods", "popu", "--plot", str(tmp_path / "quality.png"))

    assert all(word in result.stdout for word in ("popu", "RMSE", "none", "4,3,3", "all", "±"))
    assert (tmp_path / "quality.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["quality.txt", "quality", "missing/quality.png"])
def test_a_plot_that_cannot_be_written_is_refused_before_the_run(evaluate, tmp_path, name):
    result = evaluate("--plot", str(tmp_path / name))

    assert result.exit_code != 0
    assert "--plot" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("stages", ["0", "4,,3", "four", "101"])
def test_bad_stage_lengths_are_refused(evaluate, stages):
    result = evaluate("--stages", stages)

    assert result.exit_code != 0
    assert "--stages" in result.stderr


def test_an_unknown_method_is_refused_with_the_known_ones(evaluate):
    with pytest.raises(InvalidInputError, match="posterior"):
        evaluate("--methods", "oracle")


def test_a_file_too_small_for_any_method_is_refused(evaluate):
    with pytest.raises(TooLittleDataError, match="too few"):
        evaluate(users=8)

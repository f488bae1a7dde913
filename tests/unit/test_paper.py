import json

import numpy as np
import pytest
from click.testing import CliRunner

from warmstart.errors import TooLittleDataError
from warmstart.scale import Scale
from warmstart_console.commands.paper import command
from warmstart_console.generate import generate_ratings, write_eachmovie
from warmstart_console.reading import read_ratings
from warmstart_trainer.paper import experiments
from warmstart_trainer.paper.cohorts import Cohorts

STARS = Scale(0, 5)


@pytest.fixture(scope="module")
def votes(tmp_path_factory):
    return write_eachmovie(tmp_path_factory.mktemp("votes"), users=250, items=60, seed=0)[0]


@pytest.fixture(scope="module")
def paper(votes, tmp_path_factory):
    """Runs the command with fewer points, repeats and generations."""

    def run(seed):
        out = tmp_path_factory.mktemp("paper") / "new folder"
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(experiments, "SWEPT_LENGTHS", range(1, 20, 9))
            patch.setattr(experiments, "REPEATS", 1)
            patch.setattr(experiments, "GENERATIONS", 1)
            result = CliRunner().invoke(command, [str(votes), "--out", str(out), "--seed", seed])
        assert result.exit_code == 0, result.exception
        return result.output, {path.name: path.read_bytes() for path in out.iterdir()}

    return run


@pytest.fixture(scope="module")
def written(paper):
    return paper("0")


@pytest.fixture(scope="module")
def results(written):
    return json.loads(written[1]["results.json"])


def test_four_figures_and_the_results_are_the_same_for_the_same_seed(paper, written):
    _, files = written
    assert sum(content.startswith(b"\x89PNG") for content in files.values()) == 4
    assert paper("0")[1] == files


def test_a_small_file_scales_the_split_down_and_says_so(written, results):
    assert "scaled down" in written[0]
    assert results["users"]["training"] == 150


def test_each_sweep_holds_one_stage_at_ten_and_goes_below_four(results):
    for fixed, sweep in enumerate(results["sweeps"]):
        stages = np.array([point["stages"] for point in sweep["points"]])
        assert (stages[:, fixed] == 10).all()
        assert (stages.sum(axis=1) == 30).all()
        assert stages.min() == 1


def test_the_table_gives_both_scales_beside_the_papers_figures(votes, written, results):
    table = {row["method"]: row for row in results["table"]}
    assert table["ADL"]["published_on_scale"]["weighted"] == pytest.approx(5 * 0.2219)
    assert "0.2219 (0.2366)" in written[0]
    cohorts = Cohorts.of(read_ratings(votes).ratings, STARS, seed=0)
    misses = cohorts.test.targets.rating - cohorts.training.ratings.data.mean()
    stars = np.linalg.norm(misses) / np.sqrt(len(misses))
    assert table["A constant"]["rmse_on_scale"]["mean"] == pytest.approx(stars)
    assert table["A constant"]["rmse"]["mean"] == pytest.approx(stars / 5)


def test_the_3000_heaviest_users_train_and_340_others_test():
    ratings = generate_ratings(6000, 100, seed=0)
    cohorts = Cohorts.of(ratings, STARS, seed=0)
    votes = dict(zip(ratings.users, np.bincount(ratings.user), strict=True))
    lightest_in_training = np.diff(cohorts.training.ratings.indptr).min()
    held_out = cohorts.test.users + cohorts.validation.users
    assert cohorts.training.users == 3000
    assert 300 < len(cohorts.test) <= 340
    assert len(set(held_out)) == len(held_out)
    assert max(votes[user] for user in held_out) <= lightest_in_training
    assert not cohorts.scaled_down


def test_a_handful_of_users_is_refused():
    with pytest.raises(TooLittleDataError, match="100 users, not 30"):
        Cohorts.of(generate_ratings(30, 50, seed=0), STARS, seed=0)

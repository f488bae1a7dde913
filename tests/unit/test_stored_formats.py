"""What a release has stored must open in every later one. The files here are never rewritten.

They hold generated data, as format 1 stored it, and the predictions that its model then gave.
"""

import json
from pathlib import Path

import msgspec
import numpy as np
import pytest
from pydantic import TypeAdapter

from warmstart.catalogue import Item
from warmstart.interviews.profile import Interview, Profile
from warmstart.methods.interface import Answers
from warmstart.methods.model import Model, unpack
from warmstart.state.control import Control
from warmstart.state.profiles import decode
from warmstart_bandit.counting.tally import Tally
from warmstart_bandit.experiments.experiment import Experiment
from warmstart_bandit.experiments.tickets import Notary, Ticket, user_hash
from warmstart_bandit.report import report

FOLDER = Path(__file__).parents[1] / "files" / "format-1"
STORED = json.loads((FOLDER / "state.json").read_text())


def test_a_profile_and_an_item_open():
    ratings = {"1": (4, 10, True), "2": (None, 11, True)}
    interview = Interview("v1", "adl", None, 11, stage=1, questions=["3"])
    assert decode(bytes.fromhex(STORED["profile"])) == Profile("u", ratings, interview)
    assert TypeAdapter(Item).validate_json(STORED["item"]) == Item("T", False, 5)


def test_an_experiment_keeps_its_counts():
    experiment = TypeAdapter(Experiment).validate_json(STORED["experiment"])
    tally = msgspec.msgpack.decode(bytes.fromhex(STORED["tally"]), type=Tally)
    counted = report(experiment, [tally], now=200)["policies"]["ts"]
    assert (counted["arms"]["b"], counted["mean"]) == ({"pulls": 2, "reward": 0.5}, 0.25)


def test_a_decision_can_still_be_rewarded():
    control = Control.model_validate_json(STORED["control"])
    assert control.version(control.live).scores["adl"].rmse == 1.5
    ticket = Notary(control.secret).read(STORED["decision"])
    assert ticket == Ticket(3, 1, 1, 1, 100, user_hash("u"))


@pytest.mark.parametrize("name", ["adl", "dtree", "popu", "posterior"])
def test_a_model_predicts_as_it_did(name):
    method = Model.from_arrays("v1", unpack((FOLDER / "model.npz").read_bytes())).methods[name]
    predicted = method.forecast(Answers.of([[(0, 5, True), (1, np.nan, True)]])).rating
    assert predicted[0, :4] == pytest.approx(STORED["predictions"][name], abs=1e-4)

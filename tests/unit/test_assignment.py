from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmstart.errors import InvalidInputError
from warmstart_bandit.experiments.assignment import LINE, assign, divide
from warmstart_bandit.experiments.experiment import Design
from warmstart_bandit.experiments.tickets import Notary, Ticket

WEIGHTS = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 20), min_size=1).filter(
    lambda weights: any(weights.values())
)


def shares(weights):
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def owner(slices, point):
    return next(policy for end, policy in slices if point < end)


def test_users_keep_their_policy_in_every_release():
    slices = divide((), {"a": 1, "b": 1, "c": 2})
    assert "".join(assign(slices, "home", f"u{n}") for n in range(24)) == "ccbbbcacbcbcaccabcccbccc"


@pytest.mark.parametrize("count", [6, 7, 10])
def test_equal_weights_are_accepted_and_share_users_evenly(count):
    policies = {f"p{n}": {"kind": "ucb", "weight": 1 / count} for n in range(count)}
    slices = divide((), Design(arms=["a"], policies=policies).weights)
    users = Counter(assign(slices, "home", str(n)) for n in range(1000 * count))
    assert all(880 < users[name] < 1120 for name in policies)


@given(st.lists(WEIGHTS, min_size=2, max_size=6))
def test_a_change_of_weights_moves_no_more_users_than_it_must(history):
    slices, before = divide((), history[0]), shares(history[0])
    for weights in history[1:]:
        changed, after = divide(slices, weights), shares(weights)
        marks = sorted({0, *(end for end, _ in slices + changed)})
        held, moved = Counter(), 0
        for start, end in pairwise(marks):
            held[owner(changed, start)] += (end - start) / LINE
            moved += (end - start) / LINE * (owner(slices, start) != owner(changed, start))
        assert {name: held[name] for name in after} == pytest.approx(after, abs=1e-8)
        needed = sum(max(0, share - before.get(name, 0)) for name, share in after.items())
        assert moved == pytest.approx(needed, abs=1e-8)
        slices, before = changed, after


@given(st.integers(0, 63), st.characters(codec="utf-8"), st.booleans())
def test_a_decision_id_has_one_spelling(place, character, insert):
    notary, ticket = Notary("ab" * 32), Ticket(3, 1, 2, 70_000, 1.5e9, 2**63)
    issued = notary.issue(ticket)
    assert notary.read(issued) == ticket
    altered = issued[:place] + character + issued[place + (not insert) :]
    if altered != issued:
        with pytest.raises(InvalidInputError):
            notary.read(altered)


def test_another_installations_decision_is_refused():
    with pytest.raises(InvalidInputError):
        Notary("cd" * 32).read(Notary("ab" * 32).issue(Ticket(0, 1, 1, 0, 1.5e9, 1)))

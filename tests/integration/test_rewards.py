"""Counting rewards and decisions through the running bandit service."""

import asyncio
import time
from collections import Counter

import pytest

from tests.stacks import embedded_only, eventually, in_process
from warmstart.events import Topic
from warmstart.health import Watch
from warmstart_bandit.app import create as create_bandit
from warmstart_bandit.policies import KINDS


async def create(stack, kinds=("thompson",), arms="ab", name="home", **design):
    policies = {kind: {"kind": kind} for kind in kinds}
    body = {"arms": list(arms), "policies": policies, **design}
    return await stack.call("PUT", f"experiments/{name}", body)


async def decide(stack, count, name="home", first=0, **fields):
    users = range(first, first + count)
    return await stack.post("decisions", [{"experiment": name, "user": u, **fields} for u in users])


async def totals(stack, policy="thompson"):
    arms = (await stack.experiment("home"))["policies"][policy]["arms"]
    return {arm: (each["pulls"], each["reward"]) for arm, each in arms.items()}


def seen(arm="a", reward=1, **fields):
    return {"experiment": "home", "arm": arm, "reward": reward, **fields}


async def test_an_observation_without_a_policy_teaches_all_and_is_not_compared(stack):
    await create(stack, KINDS)
    await stack.post("rewards", [seen(id=1), seen("b", 0.01, id=2), seen(policy="ucb", id=3)])
    report = await stack.experiment("home")
    for kind in KINDS:
        own = kind == "ucb"
        assert await totals(stack, kind) == {"a": (1 + own, 1 + own), "b": (1, 0.01)}
        assert report["policies"][kind]["users"] == own


async def test_a_reward_sent_twice_by_any_way_counts_once(stack):
    await create(stack)
    await stack.post("rewards", [seen(id="7"), seen(id=7), seen(id="007")])
    for key in "pqrs":
        await stack.produce("rewards", seen(id="7"), key=key)
    assert (await totals(stack))["a"] == (2, 2)


async def test_bad_rewards_are_refused_or_dead_lettered_and_good_ones_go_on(stack):
    await create(stack)
    bad = {
        "arm": seen("z"),
        "reward": seen(reward=7),
        "greater": seen(reward=-1),
        "policy": seen(policy="nobody"),
        "experiment": seen(experiment="none"),
        "decision": {"decision": "never-issued", "reward": 1},
        "polcy": seen(polcy="thompson"),
    }
    for word, event in bad.items():
        reply = await stack.http.post("/v1/rewards", json=[seen("b"), event])
        assert reply.status_code == 422
        assert word in reply.json()["detail"]
    nan = b'{"experiment": "home", "arm": "a", "reward": NaN}'
    await stack.produce("rewards", seen(), *bad.values(), nan, b"{bad", b"", b"\xff", seen())
    assert await totals(stack) == {"a": (2, 2), "b": (0, 0)}
    letters = sorted(await stack.events("dead-letters"), key=lambda letter: letter["offset"])
    for word, letter in zip([*bad, "finite", "JSON", "JSON", "JSON"], letters, strict=True):
        assert word in letter["reason"]
    assert letters[-3]["original"] == "{bad"


async def test_a_decision_is_logged_before_its_reply_and_takes_its_first_reward(stack):
    await create(stack)
    decision = await stack.post("decisions", {"experiment": "home", "user": "u"})
    [logged] = await stack.events("decisions")
    assert decision.items() <= logged.items()
    assert decision["probability"] == pytest.approx(0.5, abs=1e-3)
    for reward in 0.25, 1:
        await stack.produce("rewards", {"decision": decision["id"], "reward": reward})
    assert (await totals(stack))[decision["arm"]] == (1, 0.25)


@embedded_only
async def test_a_reward_may_repeat_its_decision_but_not_contradict_it(stack):
    await create(stack, ["thompson", "ucb"], winner="thompson")
    [decision] = await decide(stack, 1, arms=["a"])
    reward = seen(decision=decision["id"], policy="thompson")
    for field, other in ("arm", "b"), ("policy", "ucb"), ("experiment", "away"):
        reply = await stack.http.post("/v1/rewards", json=reward | {field: other})
        assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (422, field)
    await stack.post("rewards", reward)
    assert await totals(stack) == {"a": (1, 1), "b": (0, 0)}


async def test_a_reward_may_overtake_its_decision(settings):
    async with in_process(settings, work=()) as idle:
        await create(idle)
        [decision] = await decide(idle, 1)
        await idle.post("rewards", {"decision": decision["id"], "reward": 1})
        _, rewards_worker = create_bandit(idle.backend, Watch(idle.backend)).workers
        running = asyncio.create_task(rewards_worker.run())
        await idle.backend.progress.drain(Topic.REWARDS)
        rewards_worker.stop()
        await running
    async with in_process(settings) as stack:
        assert (await totals(stack))[decision["arm"]] == (1, 1)


async def test_silence_is_zero_and_a_late_reward_shows_in_a_metric(stack):
    await create(stack, reward_window=0.2)
    [decision] = await decide(stack, 1)
    await asyncio.sleep(0.3)
    await stack.post("rewards", {"decision": decision["id"], "reward": 1})
    assert (await totals(stack))[decision["arm"]] == (1, 0)
    assert (await stack.experiment("home"))["late_rewards"] == 1
    assert "warmstart_late_rewards_total 0.0" not in (await stack.http.get("/metrics")).text


@embedded_only
async def test_new_arms_share_the_first_decisions_under_every_policy(stack):
    for kind in KINDS:
        await create(stack, [kind], name=kind)
        arms = Counter(each["arm"] for each in await decide(stack, 1000, kind))
        assert 420 < arms["a"] < 580, kind


@embedded_only
async def test_ucb_tries_every_arm_within_a_request_and_across_requests(stack):
    await create(stack, ["ucb"], "abc")
    assert Counter(each["arm"] for each in await decide(stack, 30)) == dict.fromkeys("abc", 10)
    singly = [(await decide(stack, 1))[0]["arm"] for _ in range(30)]
    assert Counter(singly) == dict.fromkeys("abc", 10)


@embedded_only
async def test_every_policy_but_random_ends_up_on_the_only_arm_that_pays(stack):
    await create(stack, KINDS, "abcd")
    for turn in range(12):
        made = await decide(stack, 700, first=700 * turn)
        paid = [{"decision": each["id"], "reward": 1} for each in made if each["arm"] == "d"]
        await stack.post("rewards", paid)
        await stack.backend.progress.drain()
    for kind in KINDS:
        arms = [each["arm"] for each in made if each["policy"] == kind]
        assert (arms.count("d") > len(arms) / 2) == (kind != "random"), kind


@embedded_only
async def test_only_eligible_arms_are_chosen(stack):
    await create(stack, arms="abc")
    await create(stack, arms="bc")
    assert {each["arm"] for each in await decide(stack, 50, arms=["a", "c"])} == {"c"}
    for arms, word in (["z"], "no arm"), (["a"], "retired"):
        reply = await stack.http.post(
            "/v1/decisions", json={"experiment": "home", "user": "u", "arms": arms}
        )
        assert reply.status_code == 422
        assert word in reply.text


@embedded_only
async def test_counts_stay_with_their_arms_through_changes(stack):
    await create(stack, ["epsilon_greedy"], "abc")
    await stack.post("rewards", [seen("a", 0), seen("b"), seen("b"), seen("c", 0.5)])
    policies = {"epsilon_greedy": {"kind": "epsilon_greedy", "epsilon": 0}}
    await stack.call("PUT", "experiments/home", {"arms": ["d", "c", "b"], "policies": policies})
    expected = {"a": (1, 0), "b": (2, 2), "c": (1, 0.5), "d": (0, 0)}
    assert await totals(stack, "epsilon_greedy") == expected
    assert {each["arm"] for each in await decide(stack, 100)} == {"b"}


@embedded_only
async def test_pausing_refuses_decisions_and_a_winner_gets_everyone(stack):
    await create(stack, ["ucb", "thompson"], paused=True)
    reply = await stack.http.post("/v1/decisions", json={"experiment": "home", "user": "u"})
    assert reply.status_code == 409
    report = await create(stack, ["ucb", "thompson"], winner="ucb")
    assert {each["policy"] for each in await decide(stack, 100)} == {"ucb"}
    assert "afresh" in report["warnings"][0]
    assert report["verdict"].startswith("Every user gets ucb")


@embedded_only
async def test_epsilon_and_each_users_policy_outlast_a_restart(settings):
    async with in_process(settings) as stack:
        await create(stack, ["epsilon_decay"])
        await create(stack, KINDS, name="split")
        await stack.post("rewards", seen())
        await decide(stack, 499)
        before = [each["policy"] for each in await decide(stack, 100, "split")]
        await stack.backend.progress.drain()
    async with in_process(settings) as stack:
        [decision] = await decide(stack, 1)
        assert [each["policy"] for each in await decide(stack, 100, "split")] == before
    explore = 0.3 * 0.999**500 / 2
    expected = 1 - explore if decision["arm"] == "a" else explore
    assert decision["probability"] == pytest.approx(expected, abs=2e-4)


async def test_each_user_is_one_outcome_however_many_decisions_they_get(stack):
    await create(stack, ["random", "ucb"], reward_window=2)
    requests = [{"experiment": "home", "user": n % 200} for n in range(2000)]
    for _ in range(2):
        now = time.time()
        made = await stack.post("decisions", requests)
        paid = [each for each in made if each["policy"] == "ucb"]
        await stack.post("rewards", [{"decision": d["id"], "reward": 1, "time": now} for d in paid])
        await asyncio.sleep(2)

    async def settled():
        waiting = [key async for key in stack.backend.store.scan("*:periods")]
        return not waiting and await stack.experiment("home")

    report = await eventually(settled)
    assert sum(each["users"] for each in report["policies"].values()) == 200
    [comparison] = report["comparisons"]
    assert (comparison["a"], comparison["b"], comparison["difference"]) == ("random", "ucb", 1)
    assert comparison["low"] > 0
    assert "ucb" in report["verdict"]


@embedded_only
async def test_lopsided_traffic_on_equal_weights_is_warned_of(stack):
    await create(stack, ["random", "ucb", "thompson"])
    await stack.post("rewards", [seen(policy=name) for name in ["ucb", "thompson"] * 500])
    [warning] = (await stack.experiment("home"))["warnings"]
    assert "random" in warning


@embedded_only
async def test_with_a_half_life_a_policy_follows_a_rate_that_has_changed(stack):
    await create(stack, ["greedy"], half_life=0.05)
    await stack.post("rewards", [seen("a", 1)] * 1000 + [seen("b", 0.5)] * 10)
    await asyncio.sleep(1)
    await stack.post("rewards", [seen("a", 0)] * 10)
    assert await totals(stack, "greedy") == {"a": (1010, 1000), "b": (10, 5)}
    assert {each["arm"] for each in await decide(stack, 100)} == {"b"}


@embedded_only
async def test_an_observation_fades_from_its_own_time(stack):
    await create(stack, ["greedy"], half_life=3600)
    old = [seen(arm, int(arm == "a"), time=time.time() - 86_400) for arm in "ab"]
    await stack.post("rewards", old * 100 + [seen("a", 0), seen("b", 1)])
    assert await totals(stack, "greedy") == {"a": (101, 100), "b": (101, 1)}
    assert {each["arm"] for each in await decide(stack, 100)} == {"b"}


@embedded_only
async def test_an_arm_that_was_added_through_another_process_is_eligible_at_once(settings):
    async with in_process(settings) as stack, in_process(settings, work=()) as other:
        for arms in "a", "ab", "abc", "abcd":
            await create(stack, arms=arms)
            assert (await decide(other, 1, arms=[arms[-1]]))[0]["arm"] == arms[-1]


@embedded_only
async def test_the_timeline_grows_only_while_its_own_totals_change(stack):
    await create(stack, name="idle")
    await create(stack)

    async def samples(name):
        return (await stack.call("GET", "timeline", experiment=name))["samples"]

    async def sampled_thrice():
        await stack.post("rewards", seen())
        return len(await samples("home")) >= 2 + 3

    await eventually(sampled_thrice)
    assert len(await samples("idle")) == 2  # Its beginning and the present.


@embedded_only
async def test_the_timeline_ends_at_the_present_totals(stack):
    await create(stack)
    await stack.produce("rewards", seen(), seen("b", 0), seen("b", 0))
    history = await stack.call("GET", "timeline", experiment="home")
    assert history["arms"] == ["a", "b"]
    assert history["samples"][0]["pulls"] == [0, 0]
    assert (history["samples"][-1]["pulls"], history["samples"][-1]["reward"]) == ([1, 2], [1, 0])

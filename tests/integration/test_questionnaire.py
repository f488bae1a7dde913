"""Users going through the running questionnaire service."""

import asyncio

import numpy as np
import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from tests.stacks import STARS, embedded_only, eventually, in_process, kafka_only
from warmstart.commit.worker import TEND_EVERY
from warmstart.methods.ranking import best, rated
from warmstart.state.models import Models
from warmstart_console.generate import generate_ratings
from warmstart_trainer.evaluation.protocol import interview, split
from warmstart_trainer.publishing.dataset import load_ratings, within

RATINGS = generate_ratings(300, 60, seed=1)


def ids(reply):
    return [item["id"] for item in reply["items"]]


async def list_items(stack, count):
    await stack.call("PUT", "items", [{"id": n, "title": f"Film {n}"} for n in range(count)])


async def answer(stack, user, stage, votes):
    answers = [{"item": item, "rating": votes.get(item)} for item in ids(stage)]
    return await stack.post("questionnaire", {"user": user, "answers": answers})


async def complete(stack, user, votes, **opening):
    """Every item that was asked, and the last reply."""
    asked, stage = [], await stack.post("questionnaire", {"user": user, **opening})
    while not stage["done"]:
        asked += ids(stage)
        stage = await answer(stack, user, stage, votes)
    return asked, stage


async def test_five_items_and_no_ratings_get_a_labelled_fallback(stack):
    await list_items(stack, 5)
    asked, last = await complete(stack, "u", {"0": 5})
    assert (sorted(asked), last["model"]) == (list("01234"), "fallback")
    [event] = await stack.events("recommendations")
    assert (event["model"], sorted(ids(event))) == ("fallback", list("1234"))
    assert event["items"][0]["title"].startswith("Film")


@embedded_only
async def test_a_user_who_came_before_any_item_is_asked_once_there_are_some(stack):
    assert (await stack.post("questionnaire", {"user": "u"}))["done"]
    await list_items(stack, 20)
    assert len((await stack.post("questionnaire", {"user": "u"}))["items"]) == 4


async def test_the_service_asks_and_recommends_as_the_evaluation_does(stack):
    training, _ = split(RATINGS, STARS)
    await stack.load(training)
    await stack.train()
    model = await Models(stack.backend.store).get("v1")
    # The same held-out users, with the items counted as the published model counts them.
    await stack.load(RATINGS)
    stored = within(await load_ratings(stack.backend.profiles), STARS)
    assert stored.items == model.items
    _, panel = split(stored, STARS, most_users=8)
    for name, method in model.methods.items():
        answers = interview(method, panel)
        lists = best(method.forecast(answers).score, rated(answers, panel.items), 10)
        for user in range(len(panel)):
            rows = panel.pool.user == user
            pool = [model.items[item] for item in panel.pool.item[rows]]
            votes = dict(zip(pool, panel.pool.rating[rows].tolist(), strict=True))
            asked, last = await complete(stack, f"{name}{user}", votes, method=name)
            assert last["method"] == name
            assert asked == [model.items[item] for item in answers.item[answers.user == user]]
            offered = await stack.post("recommendations", {"user": f"{name}{user}"})
            assert ids(offered) == [model.items[item] for item in lists[user]]
    events = await stack.events("recommendations")
    for event in events[::5]:
        assert ids(event) == ids(await stack.post("recommendations", {"user": event["user"]}))
    assert len(events) == 4 * len(panel)


@embedded_only
async def test_a_trained_stack_serves_every_kind_of_user(stack):
    await stack.load(RATINGS)
    await stack.train("posterior")

    asked, _ = await complete(stack, "has seen nothing", {})
    [event] = await stack.events("recommendations")
    assert (len(asked), len(event["items"])) == (10, 10)

    known = [RATINGS.items[item] for item in RATINGS.item[RATINGS.user == 0]]
    assert set(known).isdisjoint((await complete(stack, RATINGS.users[0], {}))[0])

    first = await stack.post("recommendations", {"user": "new", "n": 3})
    await stack.post("ratings", {"user": "new", "item": ids(first)[0], "rating": 0})
    await stack.post("ratings", {"user": "new", "item": ids(first)[1], "rating": 5})
    request = {"user": "new", "n": 60, "exclude": ids(first)[2:], "explain": True}
    later = await stack.post("recommendations", request)
    assert len(later["items"]) == 57
    assert set(ids(first)).isdisjoint(ids(later))
    assert {why["id"] for item in later["items"] for why in item["because"]} <= set(ids(first)[:2])
    assert any(item["because"] for item in later["items"])

    top = later["items"][0]
    reply = await stack.post("predictions", {"user": "new", "items": [top["id"], "unheard of"]})
    assert reply["ratings"][top["id"]] == pytest.approx(top["predicted_rating"])
    assert reply["ratings"]["unheard of"] in STARS


@embedded_only
async def test_catalogue_changes_take_effect_inside_a_published_list(stack):
    await stack.load(RATINGS)
    await stack.train("adl")
    stage = await stack.post("questionnaire", {"user": "u"})
    gone, renamed = ids(stage)[:2]
    changes = [{"id": gone, "available": False}, {"id": renamed, "title": "<b>"}, {"id": "novel"}]
    await stack.call("PUT", "items", changes)
    stage = await stack.post("questionnaire", {"user": "u"})
    assert (len(stage["items"]), stage["items"][0]) == (4, {"id": renamed, "title": "<b>"})
    asked = [item for user in range(20) for item in (await complete(stack, f"u{user}", {}))[0]]
    assert "novel" in asked
    assert gone not in asked + ids(await stack.post("recommendations", {"user": "u", "n": 100}))


@embedded_only
async def test_a_stray_rating_is_refused_and_the_scale_does_not_move(stack):
    stray = {"user": "u", "item": "1", "rating": 55}
    votes = [{"user": n // 10, "item": n % 37, "rating": 1 + n * 7 % 5} for n in range(2000)]
    await stack.produce("ratings", stray, *votes)
    await stack.train("popu")
    assert str(stack.backend.control.current.scale) == "1:5"
    assert (await stack.http.post("/v1/ratings", json=stray)).status_code == 422
    await stack.produce("ratings", stray)
    [letter] = await stack.events("dead-letters")
    assert "55 is outside the scale 1:5" in letter["reason"]


async def test_a_user_finishes_on_the_version_that_they_began_with(stack):
    await stack.load(RATINGS)
    await stack.train("popu", (2, 2))
    stage = await stack.post("questionnaire", {"user": "early"})
    for _ in range(4):
        await stack.train("popu", (5,))
    assert [each.name for each in stack.backend.control.current.versions] == [
        "v1",
        "v3",
        "v4",
        "v5",
    ]
    stage = await answer(stack, "early", stage, {})
    assert (stage["model"], stage["stage"], len(stage["items"])) == ("v1", 2, 2)
    assert (await stack.post("questionnaire", {"user": "late"}))["model"] == "v5"
    await answer(stack, "early", stage, {})
    await eventually(lambda: len(stack.backend.control.current.versions) == 3)


async def test_users_who_walk_away_get_recommendations_and_keep_their_ratings(settings):
    async with in_process(settings.model_copy(update={"quiet_seconds": 0.5})) as stack:
        await list_items(stack, 30)
        votes = [
            {"user": user, "item": item, "rating": 3} for user in range(1000) for item in range(5)
        ]
        await stack.post("ratings", votes)

        async def all_served():
            return len({each["user"] for each in await stack.events("recommendations")}) == 1000

        await eventually(all_served)
        assert (await stack.backend.profiles.counters())["open:fallback"] == 0
        assert [key async for key in stack.backend.store.scan("*:activity")] == []
        stored = await load_ratings(stack.backend.profiles)
        unanswered = np.isnan(stored.rating)
        assert stored.rating[~unanswered].tolist() == [3] * 5000
        assert len(set(stored.user[unanswered & stored.asked])) == 1000
        assert (await stack.call("GET", "funnel"))["fallback"]["left"] == 1000


@kafka_only
async def test_a_producers_old_timestamp_does_not_make_a_user_look_quiet(settings):
    topic = f"{settings.topic_prefix}ratings"
    admin = AIOKafkaAdminClient(bootstrap_servers=settings.kafka)
    await admin.start()
    await admin.create_topics([NewTopic(topic, 1, 1)])
    await admin.close()
    async with in_process(settings) as stack:
        await list_items(stack, 20)
        async with AIOKafkaProducer(bootstrap_servers=settings.kafka) as producer:
            await producer.send_and_wait(topic, b'{"type":"start","user":"u"}', timestamp_ms=1000)
        await eventually(lambda: stack.events("questions"))
        await asyncio.sleep(3 * TEND_EVERY)
        assert await stack.events("recommendations") == []


async def test_a_forgotten_user_is_gone_although_their_events_come_again(stack):
    old = {"user": "to/be forgotten", "item": "1", "rating": 3, "time": 1000}
    await list_items(stack, 20)
    await stack.post("ratings", [old, old | {"user": "other"}])
    await stack.call("DELETE", "users", user=old["user"])
    await stack.produce("ratings", old)
    assert (await load_ratings(stack.backend.profiles)).users == ["other"]
    await stack.backend.store.call("CONFIG", "SET", "rdbcompression", "no")
    async for key in stack.backend.store.scan("*{ratings:*"):
        assert old["user"].encode() not in await stack.backend.store.call("DUMP", key)


async def test_liking_a_recommendation_rewards_the_decision_that_chose_the_method(stack):
    await stack.load(RATINGS)
    await stack.train()
    design = {"arms": ["adl", "popu"], "policies": {"ts": {"kind": "thompson"}}}
    await stack.call("PUT", "experiments/method", design)
    decision = await stack.post("decisions", {"experiment": "method", "user": "u"})
    _, last = await complete(stack, "u", {}, method=decision["arm"], decision=decision["id"])
    [event] = await stack.events("recommendations")
    await stack.post("ratings", {"user": "u", "item": ids(event)[0], "rating": 5})
    arms = (await stack.experiment("method"))["policies"]["ts"]["arms"]
    assert arms[last["method"]] == {"pulls": 1, "reward": 1}

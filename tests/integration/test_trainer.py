"""Publishing versions: the schedule, promotion, rollback, and trainers that die or overlap."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from tests.stacks import embedded_only, eventually, in_process
from warmstart.errors import ConflictError, TooLittleDataError
from warmstart.state import keys
from warmstart_console.feeding.replay import votes
from warmstart_console.generate import generate_ratings
from warmstart_trainer.publishing import versions
from warmstart_trainer.publishing.run import train_if_changed

RATINGS = generate_ratings(1200, 80, seed=2)
FEW = generate_ratings(120, 28, seed=2)


async def model_for(stack, user):
    return (await stack.post("questionnaire", {"user": user}))["model"]


async def test_an_empty_stack_goes_from_the_fallback_to_a_model_by_itself(settings):
    async with in_process(settings.model_copy(update={"train_every": 1})) as stack:
        assert await model_for(stack, "first") == "fallback"
        await stack.post("ratings", list(votes(FEW, np.arange(len(FEW)))))
        await eventually(lambda: stack.backend.control.current.live, 120)
        assert await versions.served(stack.backend)
        assert await model_for(stack, "second") == stack.backend.control.current.live


@embedded_only
async def test_a_run_is_skipped_until_a_rating_changes(stack):
    assert await train_if_changed(stack.backend) is None
    await stack.load(FEW)
    assert (await train_if_changed(stack.backend)).name == "v1"
    await stack.load(FEW)
    assert await train_if_changed(stack.backend) is None
    await stack.produce("ratings", {"user": "new", "item": "1", "rating": 2})
    assert (await train_if_changed(stack.backend)).name == "v2"


@embedded_only
async def test_the_schedule_does_not_fix_the_scale_from_a_handful_of_ratings(stack):
    await stack.produce("ratings", *votes(FEW, np.arange(99)))
    with pytest.raises(TooLittleDataError, match="100 ratings"):
        await train_if_changed(stack.backend)
    assert (await stack.backend.control.refresh()).scale is None


@embedded_only
async def test_too_little_data_is_a_message_and_the_fallback(stack):
    await stack.load(FEW.where(np.arange(3)))
    with pytest.raises(TooLittleDataError):
        await stack.train()
    assert await model_for(stack, "u") == "fallback"


@embedded_only
async def test_a_clearly_worse_version_is_kept_but_not_promoted(stack):
    await stack.load(RATINGS)
    good = await stack.train()
    assert good.scores[good.method].rmse < good.no_questions.rmse
    assert (await stack.train()).refusal is None

    rng = np.random.default_rng(0)
    flood = RATINGS.where(np.tile(np.arange(len(RATINGS)), 2))
    users = flood.user + len(RATINGS.users) * (np.arange(len(flood)) // len(RATINGS))
    names = [f"bot{n}" for n in range(2 * len(RATINGS.users))]
    await stack.load(
        replace(flood, users=names, user=users, rating=rng.integers(0, 2, len(flood)) * 1.0)
    )
    bad = await stack.train()
    assert "against" in bad.refusal
    assert await model_for(stack, "u") == "v2"
    assert (await stack.call("GET", "models"))["versions"][0]["refusal"] == bad.refusal
    assert (await stack.train("dtree")).refusal is None


@embedded_only
async def test_a_rollback_holds_until_it_is_released(stack):
    await stack.load(FEW)
    await stack.train()
    await stack.train()
    await stack.call("PUT", "models/hold", {"version": "v1"})
    assert (await stack.train()).refusal == "v1 is held"
    assert await model_for(stack, "during") == "v1"
    await stack.call("DELETE", "models/hold")
    await stack.train()
    assert await model_for(stack, "after") == "v4"


@embedded_only
async def test_of_two_trainers_one_works_at_a_time(stack):
    await stack.load(FEW)
    runs = [train_if_changed(stack.backend) for _ in range(2)]
    outcomes = await asyncio.gather(*runs, return_exceptions=True)
    assert sum(isinstance(each, ConflictError) for each in outcomes) == 1
    waiting = await asyncio.gather(stack.train(), stack.train())
    assert {each.name for each in waiting} == {"v2", "v3"}


@embedded_only
async def test_a_killed_trainer_leaves_nothing_and_the_next_one_takes_over(stack, shell, redis):
    await stack.load(RATINGS)
    shell.configure(redis=redis.url)
    trainer = shell.start("train")
    await eventually(lambda: stack.backend.store.call("EXISTS", keys.TRAINER_LEASE))
    await asyncio.sleep(0.5)
    trainer.kill()
    trainer.wait()
    assert (await stack.call("GET", "models"))["versions"] == []
    assert [key async for key in stack.backend.store.scan(keys.model("*"))] == []
    assert (await stack.train()).name == "v1"

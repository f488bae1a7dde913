"""Both clients against the running services, and through a proxy that fails on cue."""

import asyncio
import math
import socket
import subprocess
import sys
from functools import partial

import httpx
import numpy as np
import pytest
from starlette.requests import Request
from starlette.responses import Response

from tests.stacks import ADMIN_KEY, PRODUCER_KEY, embedded_only
from warmstart.client import AsyncClient, Client, WarmstartError
from warmstart.client.calls import Caller
from warmstart.errors import (
    ConflictError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
)
from warmstart.web.refusals import UnknownKeyError
from warmstart_console.stack.server import HttpServer, listen

POLICIES = {"ts": {"kind": "thompson"}}
DEFAULT = {"id": None, "policy": None, "arm": "b", "probability": None}


class Threaded:
    """A `Client` whose calls leave the event loop free for the stack."""

    def __init__(self, *arguments, **options):
        self._client = Client(*arguments, **options)

    def __getattr__(self, name):
        return partial(asyncio.to_thread, getattr(self._client, name))


@pytest.fixture(params=[Threaded, AsyncClient], ids=["sync", "async"])
async def connect(request):
    clients = []

    def new(url, key=ADMIN_KEY, **options):
        clients.append(request.param(url, key, **options))
        return clients[-1]

    yield new
    for client in clients:
        await client.close()


class Proxy:
    """Each request takes the next of `faults`. A 429 stops it. Any other status, or "silence",
    replaces the reply after the service has acted."""

    def __init__(self, stack, url):
        self.url, self.faults, self.bodies = url, [], []
        self._stack = stack

    async def __call__(self, scope, receive, send):
        request, fault = Request(scope, receive), self.faults.pop(0) if self.faults else None
        self.bodies.append(body := await request.body())
        if fault != 429:
            reply = await self._stack.http.request(request.method, scope["path"], content=body)
        if fault == "silence":
            await receive()  # Until the client hangs up.
        elif fault:
            await Response("<h1>Sorry</h1>", fault)(scope, receive, send)
        else:
            await Response(reply.content, reply.status_code)(scope, receive, send)


@pytest.fixture
async def proxy(stack):
    await stack.call("PUT", "experiments/home", {"arms": ["a"], "policies": POLICIES})
    with listen("127.0.0.1", 0) as listener:
        proxy = Proxy(stack, f"http://127.0.0.1:{listener.getsockname()[1]}")
        server = HttpServer(proxy)
        serving = asyncio.create_task(server.serve([listener]))
        yield proxy
        server.should_exit = True
        await serving


@pytest.fixture
def nobody():
    """The URL of a port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


async def totals(stack):
    return (await stack.experiment("home"))["policies"]["ts"]["arms"]["a"]


@embedded_only
async def test_a_user_is_interviewed_advised_and_forgotten(stack, connect):
    client, user = connect(stack.url), "a&b=c #1/ü+"
    await client.put_items({"id": n, "title": f"Film {n}"} for n in range(20))
    await client.send_ratings([{"user": "first", "item": n, "rating": 3} for n in range(20)])
    await client.rate(user, 19, 0)
    stage, asked = await client.questionnaire(user), []
    while not stage["done"]:
        asked += (items := [item["id"] for item in stage["items"]])
        stage = await client.questionnaire(user, dict.fromkeys(items, 5))
    unrated = {str(n) for n in range(19)} - set(asked)
    assert len(unrated) == 9
    left_out = unrated.pop()
    assert {item["id"] for item in await client.recommend(user, exclude=[left_out])} == unrated
    assert len(await client.recommend(user, 3)) == 3
    assert (await client.predict(user, [1, "2"])).keys() == {"1", "2"}

    await client.forget(user)
    assert len(await client.recommend(user, 100)) == 20


@embedded_only
async def test_a_name_of_any_characters_is_its_own_experiment(stack, connect):
    client = connect(f"{stack.url}/v1/")
    names = ["a", "a/", "a\n", "a\nb", "b/../a", "..", ".", "a?x=1#y", "%61", " 日本+ ", "/"]
    for name in names:
        await client.put_experiment(name, [name], POLICIES)
    assert await stack.call("GET", "experiments") == names[::-1]
    for name in names:
        choice = await client.decide(name, 7)
        await client.reward(choice["id"], 0.5)
        arms = (await client.experiment(name))["policies"]["ts"]["arms"]
        assert arms == {name: {"pulls": 1, "reward": 0.5}}


@embedded_only
async def test_values_from_numpy_and_truth_values_are_sent_as_plain_ones(stack, connect):
    client = connect(stack.url)
    await client.rate(np.int64(5), np.str_("i"), np.float32(4.5))
    assert await client.predict(5, np.array(["i"])) == {"i": 4.5}
    await client.put_experiment("home", ["a"], POLICIES)
    await client.reward((await client.decide("home", 5))["id"], True)
    assert await totals(stack) == {"pulls": 1, "reward": 1}
    with pytest.raises(InvalidInputError, match="object is no number"):
        await client.rate(object(), "i", 4)


@embedded_only
async def test_a_refusal_is_raised_with_the_servers_message(stack, connect):
    client = connect(stack.url)
    with pytest.raises(UnknownKeyError, match="valid key"):
        await connect(stack.url, "wrong").decide("home", "u", default="b")
    with pytest.raises(ForbiddenError, match="admin key"):
        await connect(stack.url, PRODUCER_KEY).forget("u")
    with pytest.raises(NotFoundError, match="none named 'home'"):
        await client.decide("home", "u", default="b")
    with pytest.raises(InvalidInputError, match=r"rating: .* finite"):
        await client.rate("u", "i", math.nan)
    with pytest.raises(InvalidInputError, match="exclude"):
        await client.recommend("u", exclude="abc")

    await client.put_experiment("home", ["a"], POLICIES, paused=True)
    with pytest.raises(ConflictError, match="paused"):
        await client.decide("home", "u")
    assert await client.decide("home", "u", default="b") == DEFAULT


async def test_the_default_arm_serves_while_the_service_is_away(nobody, connect):
    client = connect(nobody, retries=1)
    choice = await client.decide("home", "u", default="b")
    assert choice == DEFAULT
    assert await client.reward(choice["id"]) is None
    with pytest.raises(UnavailableError, match=nobody):
        await client.decide("home", "u")


@embedded_only
async def test_a_retry_after_a_lost_reply_changes_nothing(stack, proxy, connect):
    client = connect(proxy.url, retries=2)
    proxy.faults = [503, 502]
    await client.send_rewards([{"experiment": "home", "arm": "a", "reward": 1}])
    assert proxy.bodies == 3 * proxy.bodies[:1]
    assert await totals(stack) == {"pulls": 1, "reward": 1}

    proxy.faults = [502, 502, 418]
    with pytest.raises(WarmstartError, match="418: <h1>Sorry"):
        await client.rate("u", "i", 3)
    first, *retries = await stack.events("ratings")
    assert retries == [first, first]
    assert {"id", "time"} < first.keys()


@embedded_only
async def test_a_decision_is_retried_only_when_it_was_not_made(stack, proxy, connect):
    proxy.faults = [429, None, 503, "silence"]
    assert (await connect(proxy.url).decide("home", "u"))["arm"] == "a"
    with pytest.raises(UnavailableError, match="503"):
        await connect(proxy.url).decide("home", "u")
    assert (await totals(stack))["pulls"] == 2
    assert await connect(proxy.url, timeout=0.5).decide("home", "u", default="b") == DEFAULT
    assert len(proxy.bodies) == 4


def pauses(outcome, timeout=60, **options):
    steps = Caller("http://service", "key", timeout, retries=3).call("POST", "route", **options)
    waited = [next(steps).pause]
    with pytest.raises(WarmstartError):
        while True:
            waited.append(steps.send(outcome).pause)
    return waited


def test_retries_back_off_and_honour_retry_after_within_the_timeout():
    first, *later = pauses(httpx.ConnectError("refused"), repeatable=False)
    assert first == 0 < later[0] <= later[1] <= later[2]
    busy = httpx.Response(429, headers={"Retry-After": "7"}, json={"detail": "busy"})
    assert [pause >= 7 for pause in pauses(busy)] == [False, True, True, True]
    assert pauses(busy, timeout=5) == [0]
    assert pauses(httpx.ReadError("reset"), repeatable=False) == [0]


def test_an_unusable_address_or_key_is_named_at_once():
    with pytest.raises(InvalidInputError, match="url"):
        Client("localhost:8000", "key")
    with pytest.raises(InvalidInputError, match="key"):
        Client("http://localhost:8000", "key\n")


def test_importing_the_client_loads_none_of_the_services_libraries():
    script = "import sys, warmstart.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "httpx" in loaded
    assert not {"numpy", "redis", "faust", "aiokafka", "starlette"} & set(loaded)

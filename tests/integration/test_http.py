"""What every route has in common: keys, limits, refusals, load and logs."""

import asyncio
import json
import re

import httpx
import pytest

from tests.stacks import ADMIN_KEY, PRODUCER, PRODUCER_KEY, embedded_only, eventually
from warmstart import limits
from warmstart.events import Topic

OPEN = {("get", "/healthz"), ("get", "/readyz")}
FOR_PRODUCERS = {
    ("post", f"/v1/{route}")
    for route in (
        *("ratings", "questionnaire", "recommendations", "predictions"),
        *("decisions", "rewards"),
    )
}
RATING = {"user": "u", "item": "i", "rating": 4}
DESIGN = {"arms": ["a"], "policies": {"ts": {"kind": "thompson"}}}
DECISION = {"experiment": "home", "user": "u"}
REWARD = {"experiment": "home", "arm": "a", "reward": 1}
LONG_ID = "x" * (limits.ID_LENGTH + 1)
TOO_MANY = limits.EVENTS_PER_REQUEST + 1


@pytest.fixture
async def home(stack):
    """A stack with one experiment, in which the test may change nothing."""
    report = await stack.call("PUT", "experiments/home", DESIGN)
    yield stack
    assert [await stack.events(topic) for topic in Topic] == len(Topic) * [[]]
    assert await stack.call("GET", "experiments") == ["home"]
    assert await stack.experiment("home") == report
    assert not (await stack.backend.catalogue()).items


async def refusal(stack, route, body, status=422):
    method, path = route.split()
    content = json.dumps(body) if isinstance(body, dict | list) else body
    reply = await stack.http.request(method, f"/v1/{path}", content=content)
    assert reply.status_code == status, (route, reply.text)
    assert len(reply.content) < 1000
    return reply.json()["detail"]


@embedded_only
async def test_each_route_needs_its_key(home):
    paths = (await home.http.get("/openapi.json")).json()["paths"]
    routes = {(method, path) for path, methods in paths.items() for method in methods}
    assert routes > OPEN | FOR_PRODUCERS
    strangers = ["Bearer", f"Bearer {ADMIN_KEY[:-1]}", f"Basic {ADMIN_KEY}", ADMIN_KEY]
    async with httpx.AsyncClient(base_url=home.url) as http:
        for method, path in routes:
            url = re.sub("{.*}", "home", path)
            for headers in [{}, *({"Authorization": each} for each in strangers)]:
                reply = await http.request(method, url, headers=headers)
                if (method, path) in OPEN:
                    assert reply.json() == {"ok": True}
                else:
                    assert (reply.status_code, list(reply.json())) == (401, ["detail"]), path
            if (method, path) not in OPEN:
                reply = await http.request(method, url, headers=PRODUCER)
                assert reply.status_code == (422 if (method, path) in FOR_PRODUCERS else 403), path

        events = [RATING, {"type": "forget", "user": "u"}]
        assert (await http.post("/v1/ratings", json=events, headers=PRODUCER)).status_code == 403


@embedded_only
async def test_what_passes_a_limit_is_refused_whole_and_by_name(home):
    answer = {"item": "i", "rating": 4}
    title = "x" * (limits.TITLE_LENGTH + 1)
    for route, body, fault in [
        ("POST ratings", [RATING, RATING | {"user": LONG_ID}], r"1\.user: .*200"),
        ("POST ratings", [RATING, RATING | {"item": 10**200}], r"1\.item: .*200"),
        ("POST ratings", [RATING, RATING | {"id": ""}], r"1\.id: "),
        ("POST ratings", [RATING, RATING | {"time": 1.7e12}], r"1\.time: .*2100"),
        ("POST ratings", TOO_MANY * [RATING], ".*at most 10000"),
        ("POST rewards", TOO_MANY * [REWARD], ".*at most 10000"),
        ("POST decisions", TOO_MANY * [DECISION], ".*at most 10000"),
        ("POST decisions", [DECISION, DECISION | {"arms": ["z"]}], "arms: "),
        ("POST questionnaire", {"user": "u", "answers": TOO_MANY * [answer]}, "answers: .*10000"),
        ("POST recommendations", {"user": "u", "n": limits.RECOMMENDATIONS + 1}, "n: .*1000"),
        ("POST recommendations", {"user": "u", "n": 101, "explain": True}, "n: .*100"),
        ("POST predictions", {"user": "u", "items": [LONG_ID]}, r"items\.0: .*200"),
        ("POST ratings", '{"user": ' + 50 * "[" + 50 * "]" + "}", "user: "),
        ("POST ratings", 100_000 * "[", ".*recursion limit"),
        ("PUT items", [{"id": 1}, {"id": 2, "title": title}], r"1\.title: .*500"),
        ("PUT experiments/home", DESIGN | {"arms": [*range(limits.ARMS + 1)]}, "arms: .*10000"),
        (f"PUT experiments/{LONG_ID}", DESIGN, "name: .*200"),
        (f"DELETE users?user={LONG_ID}", None, "user: .*200"),
    ]:
        assert re.match(fault, await refusal(home, route, body))

    padded = json.dumps(RATING).ljust(limits.BODY_BYTES + 1).encode()

    async def of_undeclared_length():
        yield padded

    for body in padded, of_undeclared_length():
        assert str(limits.BODY_BYTES) in await refusal(home, "POST ratings", body, 413)


@embedded_only
async def test_what_meets_a_limit_is_accepted(stack):
    events = limits.EVENTS_PER_REQUEST * [RATING | {"user": "ü" * limits.ID_LENGTH}]
    padded = json.dumps(events, ensure_ascii=False).encode().ljust(limits.BODY_BYTES)
    reply = await stack.http.post("/v1/ratings", content=padded)
    assert reply.json() == {"accepted": limits.EVENTS_PER_REQUEST}


@embedded_only
async def test_a_misspelt_or_malformed_field_is_never_taken_for_an_absent_one(home):
    for route, body, field in [
        ("POST ratings", {"user": "u", "item": "i", "ratng": 4}, "ratng"),
        ("POST ratings", {"user": "u", "item": "i"}, "rating"),
        ("POST ratings", RATING | {"rating": None, "Rating": 4}, "Rating"),
        *(("POST ratings", RATING | {"rating": odd}, "rating") for odd in ("", "4", True, 1e999)),
        ("POST ratings", RATING | {"type": "strat"}, "type"),
        ("POST questionnaire", {"user": "u", "answers": [{"item": "i", "ratng": 4}]}, "ratng"),
        ("POST questionnaire", {"user": "u", "anwsers": []}, "anwsers"),
        ("POST decisions", DECISION | {"arm": ["a"]}, "arm"),
        ("PUT items", [{"id": 1, "availble": False}], "availble"),
        ("PUT experiments/home", DESIGN | {"pause": True}, "pause"),
        ("DELETE users?usr=u", None, "usr"),
        ("DELETE users?user=u&user=v", None, "user"),
        ("DELETE users", None, "user"),
        *(("POST ratings", raw, "JSON") for raw in (b"", b"{bad", b"\xff", b"null")),
    ]:
        assert field in await refusal(home, route, body)
    assert await refusal(home, "GET ratings", None, 405) == "Method Not Allowed"
    assert await refusal(home, "POST rating", RATING, 404) == "Not Found"


@embedded_only
async def test_500_requests_at_once_get_their_own_replies_though_some_hang_up(stack, caplog):
    # The bits of a user's number say which items they have rated, so no two replies are alike.
    users, items = range(500), range(9)
    ratings = [{"user": u, "item": i, "rating": 3} for u in users for i in items if u >> i & 1]
    await stack.post("ratings", ratings)
    await stack.backend.progress.drain()
    address = httpx.URL(stack.url)
    connections = [await asyncio.open_connection(address.host, address.port) for _ in users]

    async def ask(user):
        (reader, writer), body = connections[user], json.dumps({"user": user})
        request = (
            f"POST /v1/recommendations HTTP/1.1\r\nAuthorization: Bearer {PRODUCER_KEY}\r\n"
            f"Connection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()
        writer.write(request[:-3] if user % 5 == 0 else request)
        if user % 5 < 2:
            await asyncio.sleep(user / 10_000)
        else:
            reply = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
            offered = {int(item["id"]) for item in reply["items"]}
            assert offered == {item for item in items if not user >> item & 1}
        writer.close()

    await asyncio.gather(*map(ask, users))
    assert len((await stack.post("recommendations", {"user": 0}))["items"]) == len(items)
    assert [record for record in caplog.records if record.levelname == "ERROR"] == []


async def test_logs_are_json_and_hold_no_key_or_rating(shell, redis):
    shell.configure(redis=redis.url, scale="1:5")
    service = shell.serve("serve", "questionnaire")

    def rate(rating, headers=None):
        event = RATING | {"rating": rating}
        return service.http.post("/v1/ratings", json=event, headers=headers).status_code

    assert rate(3.14159, PRODUCER) == 200
    assert rate(27.1828) == 422
    assert rate(3.14159, {"Authorization": "Bearer mistyped-key"}) == 401
    redis.stop()
    assert rate(3.14159) == 503
    await eventually(lambda: "Redis at" in service.output.read_text())

    logs = service.output.read_text()
    assert all(json.loads(line)["message"] for line in logs.splitlines())
    password = httpx.URL(redis.url).password
    for secret in ADMIN_KEY, PRODUCER_KEY, "mistyped-key", password, "3.14159", "27.1828":
        assert secret not in logs

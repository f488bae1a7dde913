"""The generated specs say what the services do."""

import asyncio
import json
import sys

import jsonschema_rs
import pytest

from tests.stacks import ADMIN_KEY, embedded_only
from warmstart.events import Topic
from warmstart.settings import Settings
from warmstart.web.asyncapi import asyncapi
from warmstart_console.generate import generate_ratings

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)
# Generated names find nothing, so these lead some requests to what exists.
KNOWN = """
[parameters]
"query.experiment" = "home"
"query.version" = "v1"
"""


@pytest.fixture
async def used(stack):
    """A stack with a model, and with events on every topic."""
    await stack.load(generate_ratings(users=150, items=40, seed=0))
    await stack.train()
    policies = {"ts": {"kind": "thompson"}, "control": {"kind": "random"}}
    await stack.call("PUT", "experiments/home", {"arms": ["a", "b"], "policies": policies})
    decision = await stack.post("decisions", {"experiment": "home", "user": "new"})
    opening = {"user": "new", "decision": decision["id"], "reward_on": "finish"}
    stage = await stack.post("questionnaire", opening)
    while not stage["done"]:
        answers = [{"item": item["id"], "rating": 4} for item in stage["items"]]
        stage = await stack.post("questionnaire", {"user": "new", "answers": answers})
    await stack.produce("rewards", b"\xff")
    return stack


@embedded_only
async def test_generated_requests_get_no_5xx_and_only_replies_in_the_spec(used, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(KNOWN)
    run = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{used.url}/openapi.json"),
        *("--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", CHECKS),
        *("--phases", "fuzzing", "--max-examples", "20", "--seed", "1", "--no-color"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
    )
    report = (await run.communicate())[0].decode()
    assert run.returncode == 0, report
    paths = (await used.http.get("/openapi.json")).json()["paths"]
    # It leaves out the route that it reads the spec from.
    assert f"Tested: {sum(map(len, paths.values())) - 1}" in report


@embedded_only
async def test_every_event_in_the_log_fits_its_channel(used):
    spec = (await used.http.get("/asyncapi.json")).json()
    for topic in Topic:
        channel = spec["channels"][topic]
        assert channel["address"] == f"warmstart.{topic}"
        schema = channel["messages"]["event"]["payload"] | {"components": spec["components"]}
        validator, events = jsonschema_rs.Draft7Validator(schema), []
        async for records in used.backend.log.scan(topic):
            events += (json.loads(each.value) for each in records if each.value != b"\xff")
        assert events
        for event in events:
            validator.validate(event)
        assert not validator.is_valid({"user": "u", "item": "i", "ratng": 4})


@embedded_only
async def test_the_openapi_spec_states_keys_refusals_and_descriptions(stack):
    spec = (await stack.http.get("/openapi.json")).json()
    decide, put = spec["paths"]["/v1/decisions"]["post"], spec["paths"]["/v1/items"]["put"]
    assert decide["security"] == [{"producerKey": []}, {"adminKey": []}]
    assert put["security"] == [{"adminKey": []}]
    assert spec["paths"]["/healthz"]["get"]["security"] == []
    assert {"401", "409", "422", "429", "503"} < decide["responses"].keys()
    assert all(each["summary"] for path in spec["paths"].values() for each in path.values())
    rating = spec["components"]["schemas"]["Rating"]
    assert rating["required"] == ["user", "item", "rating"]
    assert "once" in rating["properties"]["id"]["description"]


def test_the_asyncapi_spec_names_the_brokers_and_no_password():
    secure = {"kafka_protocol": "SASL_SSL", "kafka_username": "me", "kafka_password": "secret"}
    spec = asyncapi(Settings.load(kafka="one:9093,two:9093", topic_prefix="shop.", **secure))
    server = {"protocol": "kafka-secure", "security": [{"type": "scramSha512"}]}
    assert list(spec["servers"].values()) == [
        {"host": f"{h}:9093"} | server for h in ("one", "two")
    ]
    assert spec["channels"]["ratings"]["address"] == "shop.ratings"
    assert "secret" not in json.dumps(spec)

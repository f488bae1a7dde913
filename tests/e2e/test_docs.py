"""The examples of docs/integration.md run as they are, and docs/api.md leaves nothing out."""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from tests.stacks import ADMIN_KEY, PRODUCER_KEY, embedded_only, eventually
from warmstart import limits
from warmstart.client import Client
from warmstart.events import Topic
from warmstart.web.refusals import REFUSALS

DOCS = Path(__file__).parents[2] / "docs"


def examples(heading):
    sections = (DOCS / "integration.md").read_text().split("\n## ")
    [section] = (each for each in sections if each.startswith(heading))
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


async def output(*command):
    done = await asyncio.to_thread(
        subprocess.run, command, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return done.stdout


def totals(report):
    arms = [arm for policy in report["policies"].values() for arm in policy["arms"].values()]
    return sum(arm["pulls"] for arm in arms), sum(arm["reward"] for arm in arms)


@pytest.mark.skipif(not all(map(shutil.which, ["curl", "jq"])), reason="it needs curl and jq")
@embedded_only
async def test_the_examples_with_curl_and_the_client(stack, monkeypatch):
    monkeypatch.setenv("URL", stack.url)
    monkeypatch.setenv("ADMIN_KEY", ADMIN_KEY)
    monkeypatch.setenv("PRODUCER_KEY", PRODUCER_KEY)
    printed = await output("bash", "-e", "-o", "pipefail", "-c", "".join(examples("With curl")))
    assert printed.count('"predicted_rating"') == 3
    assert totals(await stack.experiment("home")) == (1, 1)

    onboarding, deciding = examples("With the Python client")
    assert (await output(sys.executable, "-c", onboarding)).count("Recommended: Film") == 3
    assert [event["user"] for event in await stack.events("recommendations")] == ["u2"]
    assert await output(sys.executable, "-c", deciding) in ("Show: grid\n", "Show: carousel\n")
    assert totals(await stack.experiment("home")) == (2, 2)


async def test_the_examples_with_kafka_and_faust(shell, redis, kafka, tmp_path, monkeypatch):
    monkeypatch.setenv("KAFKA", kafka.address)
    prefix = f"{uuid4().hex}."  # The one change to the examples, as tests share the broker.
    program, agent = (
        examples(heading)[0].replace('"warmstart.', f'"{prefix}')
        for heading in ("With Kafka", "With a Faust agent")
    )
    shell.configure(redis=redis.url, kafka=kafka.address, topic_prefix=prefix)
    services = [shell.serve("serve", s, wait=False) for s in ("bandit", "questionnaire", "trainer")]
    for service in services:
        shell.ready(service)
    bandit, questionnaire, trainer = services

    with Client(questionnaire.url, ADMIN_KEY, timeout=60) as client:
        client.put_items({"id": n, "title": f"Film {n}"} for n in range(20))
    with Client(bandit.url, ADMIN_KEY, timeout=60) as client:
        client.put_experiment("home", ["grid", "carousel"], {"ts": {"kind": "thompson"}})
        printed = await output(sys.executable, "-c", program)
        titles = re.fullmatch(r"u3 gets (\['Film .+'\])\n", printed)[1]
        await eventually(lambda: totals(client.experiment("home")) == (1, 1))
    assert trainer.http.get("/v1/health").json()["logged"]["dead-letters"] == 0

    (tmp_path / "offers.py").write_text(agent)
    offers = tmp_path / "offers.log"
    with offers.open("wb") as log:
        command = [sys.executable, "offers.py", "worker", "--without-web"]
        worker = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log)
    try:
        await eventually(lambda: worker.poll() is not None or "to u3" in offers.read_text(), 120)
        assert f"Offer to u3: {titles}" in offers.read_text()
        connections = psutil.Process(worker.pid).net_connections()
        assert psutil.CONN_LISTEN not in {each.status for each in connections}
    finally:
        worker.kill()
        worker.wait()


@embedded_only
async def test_the_reference_has_every_route_status_topic_and_limit(stack):
    reference = (DOCS / "api.md").read_text()
    paths = (await stack.http.get("/openapi.json")).json()["paths"]
    routes = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    assert set(re.findall(r"`([A-Z]+ /\S+)`", reference)) == routes
    for status, refusal in REFUSALS.items():
        assert re.search(rf"\| {status} \|.*`{refusal.error.__name__}`", reference)
    for topic in Topic:
        assert f"| `{topic}` |" in reference
    for name in filter(str.isupper, vars(limits)):
        assert f"| {getattr(limits, name):,} |" in reference, name

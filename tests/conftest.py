import os
from pathlib import Path
from uuid import uuid4

import hypothesis
import pytest

from tests.stacks import BASICS, Shell, in_process
from warmstart.settings import Settings
from warmstart_console.stack.local_kafka import LocalKafka
from warmstart_console.stack.local_redis import LocalRedis

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which may not be redistributed with the project."""
    if not os.environ.get("WARMSTART_TEST_DATA"):
        pytest.skip("WARMSTART_TEST_DATA is not set")
    return Path(os.environ["WARMSTART_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One real broker for the whole run. Tests keep apart by their topic prefix."""
    with LocalKafka(tmp_path_factory.mktemp("kafka")) as broker:
        yield broker


@pytest.fixture
def redis(tmp_path):
    with LocalRedis(tmp_path / "own-redis") as server:
        yield server


@pytest.fixture(params=["embedded", "kafka"])
def transport(request):
    """The settings that choose the log. Narrow it with `embedded_only` or `kafka_only`."""
    if request.param == "embedded":
        return {}
    return {"kafka": request.getfixturevalue("kafka").address, "topic_prefix": f"{uuid4().hex}."}


@pytest.fixture
def settings(tmp_path, redis, transport):
    return Settings.load(data_dir=tmp_path / "data", redis=redis.url, **(BASICS | transport))


@pytest.fixture
async def stack(settings):
    """Every service, in this process."""
    async with in_process(settings) as running:
        yield running


@pytest.fixture
def shell(tmp_path):
    """Runs `warmstart` commands as real processes, and ends those that are left."""
    with Shell(tmp_path) as commands:
        yield commands


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("WARMSTART_") and name != "WARMSTART_TEST_DATA":
            monkeypatch.delenv(name)

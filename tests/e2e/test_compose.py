"""No Docker engine is needed: the compose file's own commands and settings run as processes."""

from pathlib import Path

import yaml

from tests.stacks import kafka_only
from warmstart_console.stack.local_redis import LocalRedis

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())[
    "services"
]


def test_ports_are_published_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


@kafka_only
def test_the_services_work_together(shell, tmp_path, transport):
    flags = SERVICES["redis"]["command"][1:]
    config = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    with LocalRedis(tmp_path / "redis", config | {"appendfsync": "everysec"}) as redis, shell:
        shell.configure(redis=redis.url, **transport)
        ours = {name: each for name, each in SERVICES.items() if "build" in each}
        assert all(each["environment"].keys() <= shell.env.keys() for each in ours.values())
        started = {n: shell.serve(*each["command"][:2], wait=False) for n, each in ours.items()}
        for process in started.values():
            shell.ready(process)
        api = started["dashboard"].http
        api.put("/v1/items", json=[{"id": n} for n in range(9)]).raise_for_status()
        assert len(api.post("/v1/questionnaire", json={"user": "u"}).json()["items"]) == 4
        api.put("/v1/experiments/e", json={"arms": ["a"], "policies": {"p": {"kind": "ucb"}}})
        bandit = started["bandit"].http
        assert (
            bandit.post("/v1/decisions", json={"experiment": "e", "user": "u"}).json()["arm"] == "a"
        )
        assert started["trainer"].http.get("/v1/models").json()["versions"] == []

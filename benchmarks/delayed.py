"""Thompson's regret through the running service, when silence is zero and rewards come late.

    python -m benchmarks.delayed [--runs N]

Each run has 10 generated arms with rates of 0.5–5%, and 100,000 decisions in requests of 100.
A success is posted 5,000 decisions later, a failure never, and the reward window outlasts the run.
The ideal learner has the same arms, and is told every outcome after the same delay.
"""

import tempfile
from collections import deque
from pathlib import Path
from uuid import uuid4

import click
import httpx
import numpy as np

from warmstart.arrays import Floats
from warmstart.settings import Settings
from warmstart_bandit.offline.scenario import Scenario, uniform_rates
from warmstart_bandit.offline.simulation import simulate
from warmstart_bandit.policies.thompson import Thompson
from warmstart_console.stack.running import run
from warmstart_console.stack.up import up
from warmstart_console.terminal import print_table

PULLS, BATCH, DELAY = 100_000, 100, 5_000
IDEAL_REPEATS = 20


async def regret(api: httpx.AsyncClient, rates: Floats, rng: np.random.Generator) -> float:
    name, due, lost = uuid4().hex, deque(), 0.0
    design = {"arms": list(range(len(rates))), "policies": {"ts": {"kind": "thompson"}}}
    (await api.put(f"/v1/experiments/{name}", json=design)).raise_for_status()
    for first in range(0, PULLS, BATCH):
        requests = [{"experiment": name, "user": user} for user in range(first, first + BATCH)]
        made = (await api.post("/v1/decisions", json=requests)).raise_for_status().json()
        chances = rates[[int(decision["arm"]) for decision in made]]
        lost += (rates.max() - chances).sum()
        paid = np.flatnonzero(rng.random(BATCH) < chances)
        due.append([{"decision": made[place]["id"], "reward": 1} for place in paid])
        if len(due) > DELAY // BATCH:
            (await api.post("/v1/rewards", json=due.popleft())).raise_for_status()
    return lost


async def through_service(kafka: str | None, rates: Floats) -> Floats:
    with tempfile.TemporaryDirectory() as folder:
        own = {"data_dir": Path(folder), "redis": None, "kafka": kafka}
        async with up(Settings.load().model_copy(update=own), 0) as running:
            key = {"Authorization": f"Bearer {running.backend.settings.admin_key}"}
            async with httpx.AsyncClient(base_url=running.url, headers=key, timeout=60) as api:
                rng = np.random.default_rng(1)
                return np.array([await regret(api, each, rng) for each in rates])


@click.command(help=__doc__)
@click.option("--runs", type=click.IntRange(2), default=10)
def main(runs: int) -> None:
    rates = uniform_rates(runs, 10, 0.005, 0.05, seed=0)
    scenario = Scenario(np.tile(rates, (IDEAL_REPEATS, 1)), pulls=PULLS, batch=BATCH, delay=DELAY)
    ideal = simulate(Thompson(), scenario, np.random.default_rng(2)).summary()
    rows = [("Ideal", f"{ideal['regret']:.0f} ± {ideal['regret_error']:.0f}", "")]
    for label, kafka in ("Embedded", None), ("Kafka", "local"):
        regrets = run(through_service(kafka, rates))
        mean, error = regrets.mean(), regrets.std(ddof=1) / np.sqrt(runs)
        rows.append((label, f"{mean:.0f} ± {error:.0f}", f"{mean / ideal['regret']:.2f}"))
    print_table(f"Regret over {runs} runs", ("Learner", "Regret", "÷ ideal"), rows)


if __name__ == "__main__":
    main()

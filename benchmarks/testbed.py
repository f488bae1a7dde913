"""The six-policy testbed, as `warmstart simulate` plays it, beside a plain loop.

Ours plays all 100 runs of 10,000 pulls in each round. The loop plays one run after another, so its
rate does not depend on their number, and it is timed on a few.
"""

import time

import numpy as np

from benchmarks.baselines.plain_testbed import RULES, regret
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure, Pair
from warmstart_bandit.offline.scenario import Scenario, uniform_rates
from warmstart_bandit.offline.simulation import simulate_each

RUNS, PLAIN_RUNS, ARMS, PULLS = 100, 3, 10, 10_000


def beside_plain_loop(bench: Bench) -> list[Pair]:
    pulls, ours, theirs = bench.size(PULLS), [], []
    simulate_each(list(RULES), Scenario(uniform_rates(2, ARMS, 0, 1, 0), 10), 0)
    for seed in bench.rounds:
        rates, rng = uniform_rates(RUNS, ARMS, 0, 1, seed), np.random.default_rng(seed)
        began = time.process_time()
        simulate_each(list(RULES), Scenario(rates, pulls), seed)
        between = time.process_time()
        for rule in RULES.values():
            for run in rates[:PLAIN_RUNS]:
                regret(rule, run, pulls, rng)
        theirs.append(len(RULES) * PLAIN_RUNS * pulls / (time.process_time() - between))
        ours.append(len(RULES) * RUNS * pulls / (between - began))
    unit = "pulls a CPU-second"
    return [
        Pair("testbed", 10, Figure("Warmstart", unit, ours), Figure("A plain loop", unit, theirs))
    ]

"""Thompson decisions with their probabilities, beside the fastest of three libraries.

Ours is the service's own path short of Redis and the log: `Snapshot.draw` decides, a `Tally` takes
the outcomes, and `evidence` makes the next snapshot from it. In batches that happens after each
10,000 decisions. Singly, each outcome is added at once, and the snapshot is renewed by the clock,
as the service renews it. The libraries use each single outcome for their very next decision.
"""

import json
import subprocess
import time
from statistics import median

import numpy as np

from benchmarks.baselines.bandit_game import Arms, Step, rate
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError, Figure, Pair
from benchmarks.harness.processes import ROOT, peers_python
from warmstart_bandit.counting.evidence import evidence
from warmstart_bandit.counting.tally import Tally, cell
from warmstart_bandit.decider import FRESH_SECONDS
from warmstart_bandit.experiments.experiment import Design, Experiment
from warmstart_bandit.snapshot import Snapshot

BATCH = 10_000
ROUND_MILLISECONDS = 400
POLICY = "thompson"


class Player:
    def __init__(self, arms: Arms) -> None:
        design = Design(arms=list(map(str, range(arms.count))), policies={POLICY: {"kind": POLICY}})
        self._experiment = Experiment("bench", 0, 0, design).revised(design, 0)
        self._cells = [cell(self._experiment.policy_codes[POLICY], a) for a in range(arms.count)]
        self._arms, self._tally = arms, Tally()
        self._learn_all(*arms.history())
        self._renew()

    def batched(self) -> int:
        chosen, _ = self._snapshot.draw(POLICY, None, BATCH, time.time(), self._arms.rng)
        arms = np.array(chosen)
        self._learn_all(arms, self._arms.pull_all(arms))
        self._renew()
        return BATCH

    def single(self) -> int:
        if (now := time.time()) > self._fresh_until:
            self._renew()
        [arm], _ = self._snapshot.draw(POLICY, None, 1, now, self._arms.rng)
        self._tally.add(self._cells[arm], 1, self._arms.pull(arm), 0)
        return 1

    def _learn_all(self, arms: np.ndarray, rewards: np.ndarray) -> None:
        pulls, earned = np.bincount(arms).tolist(), np.bincount(arms, rewards).tolist()
        for arm, count in enumerate(pulls):
            if count:
                self._tally.add(self._cells[arm], count, earned[arm], 0)

    def _renew(self) -> None:
        counts = evidence(self._experiment, [self._tally], now := time.time())
        self._snapshot = Snapshot(self._experiment, counts, [])
        self._fresh_until = now + FRESH_SECONDS


def batched_10(bench: Bench) -> list[Pair | Figure]:
    return _compare(bench, "decisions_10", 10, arms=10, batch=BATCH)


def batched_1000(bench: Bench) -> list[Pair | Figure]:
    return _compare(bench, "decisions_1000", 20, arms=1000, batch=BATCH)


def single(bench: Bench) -> list[Pair | Figure]:
    return _compare(bench, "decision_single", 2, arms=10, batch=1)


def _compare(bench: Bench, name: str, goal: float, arms: int, batch: int) -> list[Pair | Figure]:
    player, seconds = Player(Arms(arms)), bench.size(ROUND_MILLISECONDS) / 1000
    step: Step = player.batched if batch > 1 else player.single
    step()  # Whatever is compiled on first use is compiled here.
    module = "benchmarks.baselines.bandit_libraries"
    command = [peers_python(), "-m", module, *map(str, (arms, batch, seconds))]
    ours, theirs, pipe = [], [], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=ROOT) as peers:
        for _ in bench.rounds:
            print(file=peers.stdin, flush=True)
            if not (line := peers.stdout.readline()):
                raise BenchmarkError(f"{module} failed")
            theirs.append(json.loads(line))
            ours.append(rate(step, seconds))

    unit = "decisions a CPU-second"
    rates = {library: [each[library] for each in theirs] for library in theirs[0]}
    fastest = max(rates, key=lambda library: median(rates[library]))
    return [
        Pair(name, goal, Figure("Warmstart", unit, ours), Figure(fastest, unit, rates[fastest])),
        *(Figure(f"{name}: {library}", unit, own) for library, own in rates.items()),
    ]

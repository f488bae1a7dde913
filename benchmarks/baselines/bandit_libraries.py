"""Thompson sampling in MABWiser and River, and its nearest kin in Vowpal Wabbit, which is bagging.

Each plays by the fastest way that its interface offers. MABWiser and River are not asked for the
probabilities of their decisions, which they do not give. Each line of input times one round.

    python -m benchmarks.baselines.bandit_libraries ARMS BATCH SECONDS
"""

import json
import random
import sys

import numpy as np
from mabwiser.mab import MAB, LearningPolicy
from river import bandit, proba
from vowpalwabbit import Workspace

from benchmarks.baselines.bandit_game import Arms, Step, rate

CALLS_A_STEP = 100
"""River and Vowpal Wabbit take a call for each pull, so a shorter batch costs as much for each."""


def mabwiser(arms: Arms, batch: int) -> Step:
    model = MAB(list(range(arms.count)), LearningPolicy.ThompsonSampling())
    model.fit(*arms.history())
    contexts = np.zeros((batch, 1)) if batch > 1 else None

    def step() -> int:
        chosen = np.atleast_1d(model.predict(contexts))
        model.partial_fit(chosen, arms.pull_all(chosen))
        return batch

    return step


def river(arms: Arms, batch: int) -> Step:
    policy, names = bandit.ThompsonSampling(proba.Beta(), seed=0), list(range(arms.count))
    for arm, reward in np.transpose(arms.history()).tolist():
        policy.update(arm, reward)
    calls = range(min(batch, CALLS_A_STEP))

    def single() -> int:
        arm = policy.pull(names)
        policy.update(arm, arms.pull(arm))
        return 1

    def batched() -> int:
        for arm in [policy.pull(names) for _ in calls]:
            policy.update(arm, arms.pull(arm))
        return len(calls)

    return single if batch == 1 else batched


def vowpal_wabbit(arms: Arms, batch: int) -> Step:
    """Without a context its probabilities hold for a whole batch, so it is asked once."""
    model = Workspace(f"--cb_explore {arms.count} --bag 5 --quiet")

    def learn(arm: int, reward: int, probability: float) -> None:
        model.learn(f"{arm + 1}:{-reward}:{probability} |")

    for arm, reward in np.transpose(arms.history()).tolist():
        learn(arm, reward, 1 / arms.count)

    def step() -> int:
        chances = model.predict("|")
        chosen = random.choices(range(arms.count), chances, k=min(batch, CALLS_A_STEP))
        for arm in chosen:
            learn(arm, arms.pull(arm), chances[arm])
        return len(chosen)

    return step


LIBRARIES = {"MABWiser": mabwiser, "River": river, "Vowpal Wabbit": vowpal_wabbit}

if __name__ == "__main__":
    count, batch, seconds = map(json.loads, sys.argv[1:])
    players = {name: player(Arms(count), batch) for name, player in LIBRARIES.items()}
    for _ in sys.stdin:
        print(json.dumps({name: rate(step, seconds) for name, step in players.items()}), flush=True)

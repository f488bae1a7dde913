"""A model fitted to generated ratings, and generated newcomers who answer its questions."""

import random
import time
import uuid
from collections import Counter

import numpy as np

from warmstart.catalogue import Catalogue
from warmstart.interviews.advisor import Advisor
from warmstart.interviews.outcome import Turn, UserEvent
from warmstart.interviews.profile import Profile
from warmstart.interviews.stages import advance
from warmstart.methods.model import Model
from warmstart.scale import Scale
from warmstart_console.generate import generate_ratings
from warmstart_trainer.corpus import Corpus
from warmstart_trainer.fitters import FITTERS

FILMS = 1_628
"""As many as EachMovie has."""
STAGES = (10, 10, 10)
STARS = Scale(0, 5)
TASTES = 2_000
"""So many of the generated users are kept out of the fit. Newcomers answer as they would."""


class Audience:
    def __init__(self, method: str, users: int = 5_000, items: int = FILMS) -> None:
        ratings = generate_ratings(users + TASTES, items, seed=1)
        known, new = ratings.where(ratings.user >= TASTES), ratings.where(ratings.user < TASTES)
        fitted = FITTERS[method](Corpus.of(known, STARS), STAGES, np.random.default_rng(0))
        counts = np.bincount(known.item, minlength=items)
        self.model = Model("v1", ratings.items, counts, STARS, {method: fitted}, method)
        self.tastes: list[dict[str, float]] = [{} for _ in range(TASTES)]
        for user, item, stars in zip(new.user, new.item, new.rating.tolist(), strict=True):
            self.tastes[user][ratings.items[item]] = stars
        self._random = random.Random(0)

    def interviews(self, users: int) -> tuple[list[list[UserEvent]], Counter[str]]:
        """Each newcomer's start and answers, found by playing the stage rules, and the counts."""
        tastes = {
            f"{self._random.getrandbits(128):032x}": self._random.choice(self.tastes)
            for _ in range(users)
        }
        catalogue, version = Catalogue({}), self.model.version
        advisors = {version: Advisor(self.model, catalogue)}
        profiles = {user: Profile() for user in tastes}
        said, funnel = {user: [] for user in tastes}, Counter[str]()
        due = {user: [self._event(user, type="start")] for user in tastes}
        while due:
            for user, events in due.items():
                said[user] += events
            turns = {u: [Turn(e, e["time"], version) for e in own] for u, own in due.items()}
            outcome = advance(profiles, turns, advisors, catalogue, STARS)
            funnel.update({f"funnel:{m}:{step}": n for (m, step), n in outcome.funnel.items()})
            funnel["changes"] += len(outcome.changes)
            due = {
                user: [
                    self._event(user, item=i["id"], rating=tastes[user].get(i["id"])) for i in items
                ]
                for user, items in ((asked["user"], asked["items"]) for asked in outcome.questions)
            }
        return list(said.values()), funnel

    def _event(self, user: str, **fields: object) -> UserEvent:
        identity = str(uuid.UUID(int=self._random.getrandbits(128)))
        return {"id": identity, "user": user, **fields, "time": time.time()}

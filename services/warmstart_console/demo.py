"""The demo: train on most users, replay the rest as newcomers, and test policies on their votes."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import httpx
import numpy as np

from warmstart import limits
from warmstart.backend import Backend
from warmstart.errors import TooLittleDataError, WarmstartError
from warmstart.events import Opening
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart.state.control import Choice, Version
from warmstart_console.feeding.feeder import feeding
from warmstart_console.feeding.history import import_items, import_ratings
from warmstart_console.feeding.replay import AsInterviews, paced
from warmstart_console.reading import Item, Reading
from warmstart_console.reports import print_scores
from warmstart_console.terminal import print_table, progress, remarks, results
from warmstart_trainer.publishing import versions
from warmstart_trainer.publishing.run import train_now

STAGES = (4, 3, 3)
ONE_NEWCOMER_IN = 3
COMPETING = ("adl", "popu", "posterior")
POLICIES = ("random", "epsilon_greedy", "ucb", "thompson", "gittins")
FEATURED, VISITORS, VISITORS_AT_ONCE = 8, 20_000, 200
WINDOW_SECONDS = 1


class Demo:
    def __init__(self, backend: Backend, api: httpx.AsyncClient, reading: Reading) -> None:
        if not reading.scale:
            raise TooLittleDataError("the ratings do not show their scale; pass --scale")
        self._backend = backend
        self._api = api
        self._reading = reading
        self._scale: Scale = reading.scale
        self._rng = np.random.default_rng(0)

    async def run(self, items: Sequence[Item]) -> None:
        ratings = self._reading.ratings
        new = ratings.user % ONE_NEWCOMER_IN == ONE_NEWCOMER_IN - 1
        await import_items(self._backend, items)
        version = await self._train(ratings.where(~new))
        if new.any():
            newcomers = ratings.where(new)
            busiest = np.bincount(newcomers.user).argmax()
            await self._show_interview(newcomers.where(newcomers.user == busiest))
            await self._replay(newcomers.where(newcomers.user != busiest), version)
        await self._test_policies(ratings)

    async def _train(self, history: Ratings) -> Version | None:
        with progress("Importing") as report:
            await import_ratings(self._backend, replace(self._reading, ratings=history), report)
        try:
            with progress("Training") as report:
                version = await train_now(
                    self._backend, lambda _: Choice(stages=STAGES), True, report
                )
        except TooLittleDataError as error:
            remarks.print(f"The fallback serves, as no model could be trained: {error}")
            return None
        await versions.served(self._backend)
        print_scores(version)
        return version

    async def _show_interview(self, own: Ratings) -> None:
        user = own.users[own.user[0]]
        votes = {
            own.items[i]: r for i, r in zip(own.item, own.rating.tolist(), strict=True) if r == r
        }
        rows, answers = [], list[dict[str, Any]]()
        while not (stage := await self._post("questionnaire", user=user, answers=answers))["done"]:
            answers = [{"item": i["id"], "rating": votes.get(i["id"])} for i in stage["items"]]
            rows += [
                (stage["stage"], i["title"], _said(votes.get(i["id"]))) for i in stage["items"]
            ]
        title = f"A sample interview: user {user} answers from their votes ({stage['method']})"
        print_table(title, ("Stage", "Question", "Answer"), rows)
        offer = await self._post("recommendations", user=user, n=8, explain=True)
        print_table(
            "Their recommendations",
            ("Title", "Predicted", "Their vote", "Mostly because of"),
            (
                (
                    item["title"],
                    "" if item["predicted_rating"] is None else f"{item['predicted_rating']:.1f}",
                    _said(votes.get(item["id"])),
                    *[f"{why['title']} ({_said(why['rating'])})" for why in item["because"][:1]],
                )
                for item in offer["items"]
            ),
        )

    async def _replay(self, newcomers: Ratings, version: Version | None) -> None:
        """A bandit picks each newcomer's method, and learns from the recommendations they like."""
        methods = [name for name in COMPETING if version and name in version.scores]
        design = {"arms": methods, "policies": {"thompson": {"kind": "thompson"}}}

        async def by_bandit(users: Sequence[str]) -> list[Opening]:
            chosen = await self._decide("questionnaire-method", users)
            return [
                Opening(user=user, method=decision["arm"], decision=decision["id"])
                for user, decision in zip(users, chosen, strict=True)
            ]

        if methods:
            await self._call("PUT", "experiments/questionnaire-method", design)
        began, done = time.perf_counter(), 0
        with progress("Replaying newcomers") as report:
            async with feeding(self._backend) as feeder:
                player = AsInterviews(feeder, newcomers, by_bandit if methods else None)
                async for rows, clock in paced(newcomers, None):
                    await player.send(rows, clock)
                    report(done := done + len(rows), len(newcomers))
        rate = feeder.sent / (time.perf_counter() - began)
        results.print(
            f"\nInterviewed {len(np.unique(newcomers.user)):,} newcomers in {feeder.sent:,} "
            f"events, at {rate:,.0f} events a second."
        )
        if methods:
            outcome = await self._call("GET", "experiments/questionnaire-method")
            print_table(
                "Methods as a bandit's arms, rewarded when the user likes a recommendation",
                ("Arm", "Users", "Rewarded"),
                (
                    (arm, *_pulls_and_rate(t))
                    for arm, t in outcome["policies"]["thompson"]["arms"].items()
                ),
            )

    async def _test_policies(self, ratings: Ratings) -> None:
        """Simulated visitors like the featured item as often as the file's voters did."""
        rated = ratings.where(~np.isnan(ratings.rating))
        counts = np.bincount(rated.item)
        likes = np.bincount(rated.item, rated.rating >= self._scale.liked)
        top = np.argsort(-counts)[: min(FEATURED, np.count_nonzero(counts))]
        title = (await self._backend.catalogue()).title
        rates = {title(ratings.items[i])[: limits.ID_LENGTH]: likes[i] / counts[i] for i in top}
        policies = {kind: {"kind": kind} for kind in POLICIES}
        design = {"arms": list(rates), "policies": policies, "reward_window": WINDOW_SECONDS}
        await self._call("PUT", "experiments/featured-item", design)
        with progress("Testing policies") as report:
            for first in range(0, VISITORS, VISITORS_AT_ONCE):
                visitors = [f"visitor-{first + n}" for n in range(VISITORS_AT_ONCE)]
                shown = await self._decide("featured-item", visitors)
                liked = [each for each in shown if self._rng.random() < rates[each["arm"]]]
                await self._call(
                    "POST", "rewards", [{"decision": d["id"], "reward": 1} for d in liked]
                )
                report(first, VISITORS)
            outcome = await self._settled("featured-item")

        played = outcome["policies"]
        print_table(
            f"Which item to feature: pulls of each arm, over {VISITORS:,} simulated visitors",
            ("Arm", "Liked", *POLICIES),
            [
                *(
                    (arm, f"{rate:.0%}", *(played[p]["arms"][arm]["pulls"] for p in POLICIES))
                    for arm, rate in sorted(rates.items(), key=lambda each: -each[1])
                ),
                ("Mean reward", "", *(f"{played[p]['mean'] or 0:.3f}" for p in POLICIES)),
            ],
        )
        results.print("\n" + outcome["verdict"].replace(". ", ".\n") + "\n")

    async def _settled(self, experiment: str) -> Any:
        """The report, once the visitors' reward windows have closed."""
        for _ in range(150):
            outcome = await self._call("GET", f"experiments/{experiment}")
            if sum(policy["users"] for policy in outcome["policies"].values()) == VISITORS:
                break
            await asyncio.sleep(0.2)
        return outcome

    async def _decide(self, experiment: str, users: Sequence[str]) -> Any:
        return await self._call(
            "POST", "decisions", [{"experiment": experiment, "user": u} for u in users]
        )

    async def _post(self, route: str, **body: object) -> Any:
        return await self._call("POST", route, body)

    async def _call(self, method: str, route: str, body: object = None) -> Any:
        reply = await self._api.request(method, f"/v1/{route}", json=body)
        if reply.is_error:
            raise WarmstartError(f"{route}: {reply.text}")
        return reply.json()


def _said(rating: float | None) -> str:
    return "not seen" if rating is None else f"{rating:g}"


def _pulls_and_rate(totals: dict[str, float]) -> tuple[str, str]:
    return f"{totals['pulls']:,}", f"{totals['reward'] / max(1, totals['pulls']):.0%}"

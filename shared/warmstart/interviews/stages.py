"""Taking a batch of users through their events, with the model called for many at once.

Each user's events apply in order until one needs the model. All who wait are then served together,
and go on. So the result is the same however the log is cut into batches.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from warmstart.catalogue import Catalogue
from warmstart.interviews.advisor import Advisor
from warmstart.interviews.outcome import Outcome, Turn, next_id
from warmstart.interviews.profile import Interview, Profile, Status
from warmstart.interviews.turns import Need, take_turn
from warmstart.scale import Scale

RECOMMENDATIONS = 10
ONWARD = (Need.NEXT_STAGE, Need.STAGE_AFTER_SILENCE)


class Waiting(NamedTuple):
    profile: Profile
    interview: Interview
    need: Need


def advance(
    profiles: Mapping[str, Profile],
    turns: Mapping[str, Iterable[Turn]],
    advisors: Mapping[str, Advisor],
    catalogue: Catalogue,
    scale: Scale | None,
) -> Outcome:
    """Apply each user's turns to their profile, in place. `advisors` is keyed by version."""
    outcome, liked = Outcome(), scale.liked if scale else math.inf
    queues = [(profiles[user], iter(own)) for user, own in turns.items()]
    while queues:
        groups: dict[tuple[Advisor, str, int], list[Waiting]] = defaultdict(list)
        unfinished = []
        for profile, queue in queues:
            for turn in queue:
                need = take_turn(profile, turn, liked, catalogue.unavailable, outcome)
                if need and (interview := profile.interview):
                    advisor = advisors[interview.version]
                    method = _enter(interview, need, advisor, outcome)
                    groups[advisor, method, interview.stage].append(
                        Waiting(profile, interview, need)
                    )
                    unfinished.append((profile, queue))
                    break
        for (advisor, method, stage), group in groups.items():
            _conclude(advisor, method, _ask(advisor, method, stage, group, outcome), outcome)
        queues = unfinished
    return outcome


def _enter(interview: Interview, need: Need, advisor: Advisor, outcome: Outcome) -> str:
    """Move to the stage that is needed, and settle which method serves it."""
    method = advisor.model.resolve(interview.wish)
    if need is Need.FIRST_STAGE:
        outcome.funnel[method, "started"] += 1
    elif need in ONWARD:
        interview.stage += 1
    elif need is Need.RESUMED_STAGE:
        outcome.funnel[interview.method, interview.status] -= 1
    interview.version, interview.method = advisor.model.version, method
    return method


def _ask(
    advisor: Advisor, method: str, stage: int, group: list[Waiting], outcome: Outcome
) -> list[tuple[Waiting, Status]]:
    """Give each user their questions, and return those whose questionnaire ends instead."""
    if stage >= len(advisor.model.methods[method].stages):
        return [(each, "finished") for each in group]
    ending: list[tuple[Waiting, Status]] = [(w, "left") for w in group if w.need is Need.FAREWELL]
    asking = [each for each in group if each.need is not Need.FAREWELL]
    lists = advisor.questions(method, stage, [each.profile for each in asking])
    for each, items in zip(asking, lists, strict=True):
        profile, interview, need = each
        if need is Need.REPLACEMENTS:
            kept = [i for i in interview.questions if i not in advisor.catalogue.unavailable]
            items = (kept + items)[: len(interview.questions)]
        else:
            interview.heard = False
        if not items:
            ending.append((each, "exhausted"))
            continue
        if need is Need.FIRST_STAGE or need in ONWARD:
            outcome.funnel[method, f"stage {stage + 1}"] += 1
            outcome.funnel[method, "asked"] += len(items)
        interview.status, interview.questions = "open", items
        outcome.questions.append(
            {
                "id": next_id(profile, interview),
                "user": profile.user,
                "stage": stage + 1,
                "model": interview.version,
                "method": method,
                "items": advisor.catalogue.titled(items),
            }
        )
    return ending


def _conclude(
    advisor: Advisor, method: str, ending: list[tuple[Waiting, Status]], outcome: Outcome
) -> None:
    due = []
    for each, status in ending:
        each.interview.status = status
        outcome.funnel[method, status] += 1
        if each.need is not Need.RESUMED_STAGE:  # They were given theirs when it first ended.
            due.append(each)
    lists = advisor.recommendations(method, [each.profile for each in due], RECOMMENDATIONS)
    for (profile, interview, need), items in zip(due, lists, strict=True):
        outcome.recommendations.append(
            {
                "id": next_id(profile, interview),
                "user": profile.user,
                "model": interview.version,
                "method": method,
                "items": items,
            }
        )
        if interview.decision and interview.reward_on == "like":
            interview.recommended = [item["id"] for item in items]
        elif need is Need.NEXT_STAGE:
            outcome.reward(profile, interview, interview.active)

"""What one event does to one user, short of anything that needs the model."""

from collections.abc import Set
from enum import Enum, auto
from typing import cast

from warmstart import limits
from warmstart.events import Close, History, Opening, Rating, Start
from warmstart.interviews.outcome import Outcome, Turn
from warmstart.interviews.profile import Entry, Interview, Profile

CLOCK_SKEW = 60
"""How many seconds a producer's clock may be ahead of the log's."""


class Need(Enum):
    """What the model must supply before the user's next event."""

    FIRST_STAGE = auto()
    NEXT_STAGE = auto()
    STAGE_AFTER_SILENCE = auto()
    RESUMED_STAGE = auto()
    REPLACEMENTS = auto()
    FAREWELL = auto()


def take_turn(
    profile: Profile, turn: Turn, liked: float, unavailable: Set[str], outcome: Outcome
) -> Need | None:
    event, time = turn.event, turn.time
    kind = event.get("type", "rating")
    if kind == "forget":
        _forget(profile, turn, outcome)
        return None
    if kind != "history" and time < profile.forgotten:
        return None

    need = None
    if kind == "rating":
        need = _rate(profile, cast(Rating, event), turn, liked, outcome)
    elif kind == "start":
        need = _start(profile, cast(Start, event), turn, outcome)
    elif kind == "close":
        need = _close(profile, cast(Close, event), turn)
    else:
        _import(profile, cast(History, event), turn, outcome)

    interview = profile.open_interview
    if need or not interview:
        return need
    if not interview.questions:
        return Need.NEXT_STAGE
    return None if unavailable.isdisjoint(interview.questions) else Need.REPLACEMENTS


def _rate(profile: Profile, event: Rating, turn: Turn, liked: float, out: Outcome) -> Need | None:
    item, rating, interview = event["item"], event["rating"], profile.interview
    old = profile.ratings.get(item)
    if not old and not _has_room(profile, 1, turn, out):
        return None
    last = interview is not None and interview.questions == [item]
    put = interview is not None and (item in interview.questions or item in interview.passed)
    corrected = old is not None and old[0] is not None and old[2]
    stands = _keep(profile, item, (rating, turn.time, put or corrected or rating is None), out)
    if not interview:
        return _begin(profile, {"user": event["user"]}, turn)

    if put:
        out.funnel[interview.method, "unseen" if rating is None else "rated"] += 1
    if interview.status == "open":
        interview.active = turn.arrived
        interview.heard |= not old
    if stands and rating is not None and rating >= liked and item in interview.recommended:
        out.reward(profile, interview, turn.arrived)
    if last and interview.status == "left":  # They came back, and have answered the whole stage.
        out.funnel[interview.method, "left"] -= 1
        _resume(interview, turn)
        interview.status = "open"
    # There may be more items by now than when they ran out.
    return _resume(interview, turn) if interview.status == "exhausted" and not old else None


def _import(profile: Profile, event: History, turn: Turn, outcome: Outcome) -> None:
    rows = [row for row in event["ratings"] if row[2] >= profile.forgotten]
    if rows and _has_room(
        profile, sum(row[0] not in profile.ratings for row in rows), turn, outcome
    ):
        profile.user = event["user"]
        for item, rating, time, asked in rows:
            _keep(profile, item, (rating, time, asked), outcome)


def _has_room(profile: Profile, more: int, turn: Turn, outcome: Outcome) -> bool:
    if len(profile.ratings) + more <= limits.RATINGS_PER_USER:
        return True
    outcome.refused.append((turn, f"a user has at most {limits.RATINGS_PER_USER} ratings"))
    return False


def _keep(profile: Profile, item: str, entry: Entry, outcome: Outcome) -> bool:
    """The latest by time stands, and of two with the same time, the later in the log."""
    old = profile.ratings.get(item)
    if old and entry[1] < old[1]:
        return False
    profile.ratings[item] = entry
    if not old or old[0] != entry[0]:
        outcome.changes.append((item, old[0] if old else None, entry[0]))
    if interview := profile.interview:
        for unanswered in interview.questions, interview.passed:
            if item in unanswered:
                unanswered.remove(item)
    return True


def _begin(profile: Profile, opening: Opening, turn: Turn) -> Need:
    profile.user = opening["user"]
    profile.interview = Interview(
        version=turn.live,
        method="",
        wish=opening.get("method"),
        active=turn.arrived,
        emitted=profile.interview.emitted if profile.interview else 0,
        decision=opening.get("decision"),
        reward_on=opening.get("reward_on", "like"),
    )
    return Need.FIRST_STAGE


def _start(profile: Profile, event: Start, turn: Turn, outcome: Outcome) -> Need | None:
    interview = profile.interview
    if not interview:
        return _begin(profile, event, turn)
    if interview.status == "finished":
        return None
    wish = event.get("method", interview.wish)
    if wish not in (interview.wish, interview.method):
        if interview.stage or any(asked for _, _, asked in profile.ratings.values()):
            return _resume(interview, turn)  # Too late for that method, and so for its decision.
        # They were started by a rating, or by another caller, and have answered nothing yet.
        outcome.funnel[interview.method, "started"] -= 1
        outcome.funnel[interview.method, "stage 1"] -= interview.status != "exhausted"
        outcome.funnel[interview.method, "asked"] -= len(interview.questions)
        outcome.funnel[interview.method, interview.status] -= interview.status != "open"
        return _begin(profile, event, turn)
    interview.wish = wish
    if "decision" in event:
        interview.decision, interview.reward_on = event["decision"], event.get("reward_on", "like")
    return _resume(interview, turn)


def _resume(interview: Interview, turn: Turn) -> Need | None:
    interview.active = turn.arrived
    if interview.status == "open":
        return None
    # The version that they began with may have been pruned.
    interview.version, interview.questions = turn.live, []
    return Need.RESUMED_STAGE


def _close(profile: Profile, event: Close, turn: Turn) -> Need | None:
    """A user who spoke during the stage gets the next one. One who did not has left."""
    interview = profile.open_interview
    if not interview or event.get("idle_since", interview.active) != interview.active:
        return None
    interview.active = turn.arrived
    if not interview.heard:
        return Need.FAREWELL
    interview.passed += interview.questions
    interview.questions = []
    return Need.STAGE_AFTER_SILENCE


def _forget(profile: Profile, turn: Turn, outcome: Outcome) -> None:
    """Ratings that were given after it, and only overtook it in the log, stay."""
    if turn.time <= profile.forgotten:
        return
    if interview := profile.open_interview:
        outcome.funnel[interview.method, "left"] += 1
    until = _forgets_until(turn)
    for item, (rating, time, _) in list(profile.ratings.items()):
        if not until < time <= turn.arrived:
            del profile.ratings[item]
            outcome.changes.append((item, rating, None))
    profile.interview, profile.forgotten = None, until
    if not profile.ratings:
        profile.user = ""


def _forgets_until(turn: Turn) -> float:
    """A whole second stands for all of it. A time far ahead would shut the user out until then."""
    if turn.time > turn.arrived:
        return min(turn.time, turn.arrived + CLOCK_SKEW)
    return turn.time if turn.time % 1 else min(turn.time + 0.999, turn.arrived)

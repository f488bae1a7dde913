"""The comparisons in plain words. They speak of this test, not of the algorithms at large."""

import math
from collections.abc import Mapping, Sequence

from warmstart_bandit.statistics.comparison import Comparison, Outcomes


def verdict(comparisons: Sequence[Comparison], outcomes: Mapping[str, Outcomes]) -> str:
    """How the policy with the highest mean outcome stands against each of the others."""
    if not comparisons:
        return f"Every user gets {next(iter(outcomes))}, so there is nothing to compare."
    counted = [name for name in outcomes if outcomes[name].users > 0]
    waiting = [name for name in outcomes if name not in counted]
    if not counted:
        return "No outcomes yet. A user counts once their first reward window has closed."

    leader = max(counted, key=lambda name: outcomes[name].mean)
    leads = [_lead_of(leader, pair) for pair in comparisons if leader in (pair.a, pair.b)]
    sentences = [_sentence(lead) for lead in leads if lead.a in counted]
    if waiting:
        sentences.append(f"No outcomes yet for {', '.join(waiting)}.")
    return " ".join(sentences)


def _lead_of(leader: str, pair: Comparison) -> Comparison:
    """The same comparison, turned so that `b` is the leader."""
    if pair.b == leader:
        return pair
    return Comparison(pair.b, pair.a, -pair.difference, -pair.high, -pair.low)


def _sentence(lead: Comparison) -> str:
    # Two digits of the interval's width, and more where an end would otherwise read as 0.
    smallest = min(lead.high - lead.low, 10 * abs(lead.low) or 1)
    places = max(2, 1 - math.floor(math.log10(smallest)))
    low, high = f"{abs(lead.low):.{places}f}", f"{lead.high:.{places}f}"
    if lead.low > 0:
        return f"{lead.b} earned more than {lead.a} in this test, by {low} to {high} per user."
    return (
        f"No clear difference yet between {lead.b} and {lead.a}: {lead.b} may have earned "
        f"from {low} less to {high} more per user."
    )

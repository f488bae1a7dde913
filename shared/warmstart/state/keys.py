"""The name of every Redis key. Users' text is never part of one.

Keys that one script changes together share a `{tag}`, and so a Redis Cluster slot.
"""

from warmstart.events import Topic

EVERYTHING = "warmstart:*"
PROGRESS = "warmstart:progress"
"""The channel on which each commit announces its new position."""

FORMAT = "warmstart:{control}:format"
RESENT = "warmstart:{control}:resent"
TRAINER_LEASE = "warmstart:{control}:lease"


def shelf(name: str) -> list[str]:
    """Its documents, and the revision at which each last changed."""
    return [f"warmstart:{{control}}:{name}", f"warmstart:{{control}}:{name}:revisions"]


def model(version: str) -> str:
    return f"warmstart:{{control}}:model:{version}"


def holdout(version: str) -> str:
    """The version's default method, fitted without the validation users."""
    return f"{model(version)}:holdout"


def stream(topic: Topic) -> list[str]:
    """The embedded log of a topic, and its first and end positions."""
    return [f"warmstart:{{log:{topic}}}:entries", f"warmstart:{{log:{topic}}}:bounds"]


def _in_partition(topic: Topic, partition: int, name: str) -> str:
    # A decision and its reward meet in one partition's state, so their topics share a tag.
    owner = "ratings" if topic == Topic.RATINGS else "bandit"
    return f"warmstart:{{{owner}:{partition}}}:{name}"


def cursor(topic: Topic, partition: int) -> str:
    """The position, the token of the last commit, and that commit's unsent events."""
    return _in_partition(topic, partition, f"{topic}:cursor")


def seen(topic: Topic, partition: int) -> list[str]:
    """The newer and the older set of event ids."""
    return [_in_partition(topic, partition, f"{topic}:seen:{age}") for age in ("newer", "older")]


def profiles(partition: int) -> str:
    return _in_partition(Topic.RATINGS, partition, "profiles")


def activity(partition: int) -> str:
    """When an event was last applied for each user with an open stage."""
    return _in_partition(Topic.RATINGS, partition, "activity")


def summary(partition: int) -> str:
    """The partition's live version, its funnel and its count of changes."""
    return _in_partition(Topic.RATINGS, partition, "summary")


def popularity(partition: int) -> list[str]:
    """Each item's count and sum of ratings, kept for the fallback."""
    return [_in_partition(Topic.RATINGS, partition, f"items:{part}") for part in ("count", "sum")]


def tallies(topic: Topic, partition: int) -> str:
    return _in_partition(topic, partition, f"{topic}:tallies")


def timeline(experiment: int) -> str:
    return f"warmstart:{{timeline:{experiment}}}:samples"


def periods(partition: int) -> str:
    """The periods that wait for their rewards, by the time at which those close."""
    return _in_partition(Topic.REWARDS, partition, "periods")


def period(partition: int, name: str) -> list[str]:
    """Each user's pulls, and their reward, in one period."""
    return [_in_partition(Topic.REWARDS, partition, f"{of}:{name}") for of in ("pulls", "reward")]


def compared(partition: int, experiment: int, epoch: int) -> str:
    """The users whose one outcome is already in the comparison."""
    return _in_partition(Topic.REWARDS, partition, f"compared:{experiment}:{epoch}")

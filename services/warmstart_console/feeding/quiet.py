"""When a replay closes the stages of users who have gone quiet, by the log's own time."""

from collections import OrderedDict
from collections.abc import Iterator

CLOSES = 2
"""One closes the stage in which the user last spoke. The next finds that they have left."""


class QuietUsers:
    """Times must be given in order.

    >>> quiet = QuietUsers(10)
    >>> quiet.hear("u", 100)
    >>> [list(quiet.due(now)) for now in (105, 110, 500, 900)]
    [[], ['u'], ['u'], []]
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._waiting: OrderedDict[str, tuple[float, int]] = OrderedDict()

    def hear(self, user: str, time: float) -> None:
        self._waiting[user] = time + self._seconds, CLOSES
        self._waiting.move_to_end(user)

    def due(self, now: float) -> Iterator[str]:
        while self._waiting and next(iter(self._waiting.values()))[0] <= now:
            user, (time, left) = self._waiting.popitem(last=False)
            if left > 1:
                self._waiting[user] = time + self._seconds, left - 1
            yield user

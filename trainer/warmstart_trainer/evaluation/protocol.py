"""Which users are held out, and how they are interviewed.

With H(text) the first 8 bytes of its SHA-256, a user is held out if H(user) mod 5 = 0. Such a
user's rating is a target, never revealed, if H(user:item) mod 4 = 0. The rest are the user's pool
of answers: an item outside the pool is "not seen".
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from warmstart.arrays import Flags, Floats
from warmstart.errors import TooLittleDataError
from warmstart.methods.interface import Answers, Method
from warmstart.methods.ranking import answered, batches
from warmstart.ratings import Ratings
from warmstart.scale import Scale

USERS_PER_HELD_OUT = 5
RATINGS_PER_TARGET = 4


@dataclass(frozen=True)
class Panel:
    """Held-out users. Items keep the indices of the ratings that were split."""

    users: list[str]
    pool: Answers
    targets: Answers
    unknown: Flags
    """[items]: those that no training user rated. They are neither asked nor recommended."""
    scale: Scale

    def __len__(self) -> int:
        return len(self.users)

    @property
    def items(self) -> int:
        return len(self.unknown)

    def in_batches(self) -> Iterator[tuple[slice, Panel]]:
        for batch in batches(len(self), self.items):
            pool, targets = of_users(self.pool, batch), of_users(self.targets, batch)
            yield batch, replace(self, users=self.users[batch], pool=pool, targets=targets)


def split(
    ratings: Ratings, scale: Scale, salt: str = "", most_users: int | None = None
) -> tuple[Ratings, Panel]:
    """The training rows and the panel. Another `salt` holds out other users and targets.

    `most_users` keeps the panel to the users with the lowest hashes; the rest then train.
    """
    hashes = np.array([_hash(salt + user) for user in ratings.users], dtype=np.uint64)
    present = np.bincount(ratings.user, minlength=len(hashes)) > 0
    eligible = np.flatnonzero(present & (hashes % USERS_PER_HELD_OUT == 0))
    held_out = np.isin(ratings.user, eligible[np.argsort(hashes[eligible])[:most_users]])

    real = ~np.isnan(ratings.rating)
    unknown = np.bincount(ratings.item[real & ~held_out], minlength=len(ratings.items)) == 0
    rows = ratings.where(held_out & real & ~unknown[ratings.item])
    pairs = zip(rows.user.tolist(), rows.item.tolist(), strict=True)
    texts = (f"{salt}{ratings.users[user]}:{ratings.items[item]}" for user, item in pairs)
    target = np.array([_hash(text) % RATINGS_PER_TARGET == 0 for text in texts], dtype=bool)
    users = np.unique(rows.user[target])
    if not len(users):
        raise TooLittleDataError(
            f"{len(ratings):,} ratings are too few to hold out any user for scoring"
        )

    def answers(kept: Flags) -> Answers:
        own = rows.where(kept & np.isin(rows.user, users))
        own = own.where(np.lexsort((own.item, own.user)))
        starts = np.append(np.searchsorted(own.user, users), len(own))
        return Answers(starts, own.item, own.rating, np.zeros(len(own), dtype=bool))

    ids = [ratings.users[user] for user in users]
    return ratings.where(~held_out), Panel(ids, answers(~target), answers(target), unknown, scale)


def interview(method: Method, panel: Panel) -> Answers:
    """Put every stage to every user. Each user's answers come in the order of the questions."""
    said: list[list[tuple[int, float, bool]]] = []
    for _, batch in panel.in_batches():
        pool = as_table(batch.pool, panel.items)
        rows: list[list[tuple[int, float, bool]]] = [[] for _ in batch.users]
        for stage in range(len(method.stages)):
            so_far = Answers.of(rows)
            lists = method.ask(so_far, stage, answered(so_far, panel.items) | panel.unknown)
            for own, known, questions in zip(rows, pool, lists, strict=True):
                own.extend((item, known[item], True) for item in questions)
        said.extend(rows)
    return Answers.of(said)


def first(answers: Answers, count: int) -> Answers:
    """What each user had said after `count` questions."""
    return answers.where(np.arange(len(answers.item)) - answers.starts[answers.user] < count)


def of_users(answers: Answers, users: slice) -> Answers:
    starts = answers.starts[users.start : users.stop + 1]
    rows = slice(starts[0], starts[-1])
    return Answers(
        starts - starts[0], answers.item[rows], answers.rating[rows], answers.asked[rows]
    )


def as_table(answers: Answers, items: int) -> Floats:
    """[users, items]: a batch's ratings, NaN where there is none."""
    table = np.full((len(answers), items), np.nan)
    table[answers.user, answers.item] = answers.rating
    return table


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest()[:8], "big")

"""Training users as samples of what a new user may be like.

Who sees what is far from Gaussian: people come in crowds, and some have seen nearly everything.
So each peer v is weighted by the likelihood of the answers, had v given them:

    "not seen"    1 − a·q[v]
    a rating r    a·q[v] · exp(−½·ρ·(r − μ − h·z[v])² / s²)

q[v] blends whether v did see the item with what v's taste z[v] predicts. Many answers would leave
all the weight on one peer, so after n of them the likelihood is raised to β = min(1, 3 / √n).

The vote rests in effect on k = 1 / Σ weight² of the K peers. It is noisy where k is small, and
says nothing about this user where k is near K, so its trust is m = k / (k + 25) · (1 − k / K)².
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from warmstart.arrays import Floats, Ints
from warmstart.methods.interface import Answers
from warmstart.methods.posterior.belief import TasteModel

OWN_HISTORY = 0.5
"""The part of q[v] that is v's own history."""
PREDICTED_BOUNDS = 0.02, 0.999
"""Of what a taste predicts, so that no one answer rules a peer out."""
RATING_WEIGHT = 0.6
"""ρ is below 1 because a peer's taste is itself an estimate."""
SHARPNESS = 3.0
FEW_PEERS = 25.0
LEAST_LOG_WEIGHT = -30.0
"""Keeps the weights clear of subnormal numbers, which are very slow to multiply."""


class Vote(NamedTuple):
    """What the weighted peers did, each as [users, items]."""

    seen: Floats
    liked: Floats
    """The share who have both seen and liked the item."""
    trust: Floats
    """How far to prefer the vote to the Gaussian belief, from 0 to 1."""


@dataclass(frozen=True)
class Peers:
    model: TasteModel
    items: Ints
    """The popular items that they vote on. Answers about the others do not weigh them."""
    taste: Floats
    """[peers, traits]: z."""
    history: Floats
    """[peers, 2, items]: whether each has seen each item, and whether they also liked it."""

    def vote(self, answers: Answers) -> Vote:
        """The score itself allows for an item being unrated, so its "not seen" is undone here.

        Its odds are divided by that answer's likelihood ratio, taking the vote for what the
        peers' tastes predict.
        """
        weight = _normalised(self._log_weights(answers, self._evidence(answers)))
        seen, liked = np.hsplit(weight @ self._ballots, 2)

        place = self.place[answers.item]
        silent = (place >= 0) & np.isnan(answers.rating)
        cells = answers.user[silent], place[silent]
        share, chance = seen[cells], self.model.answer_chance
        if_unseen = 1 - chance * (1 - OWN_HISTORY) * share
        ratio = (1 - chance * OWN_HISTORY / if_unseen).clip(0.01) ** self._power(answers)[silent]
        for part in seen, liked:
            part[cells] /= share + (1 - share) * ratio

        effective = 1 / np.vecdot(weight, weight)[:, None]
        trust = effective / (effective + FEW_PEERS) * (1 - effective / len(self.taste)) ** 2
        return Vote(seen, liked, np.broadcast_to(trust, seen.shape))

    def sway(self, answers: Answers, items: Ints) -> tuple[Floats, Floats]:
        """[answer rows, k] twice: what the seen and the liked votes would lose without each answer.

        `items` is [users, k].
        """
        evidence = self._evidence(answers)
        sway = np.zeros((len(answers.item), 2, items.shape[1]))
        known = self.place[answers.item] >= 0
        for user, log_weight in enumerate(self._log_weights(answers, evidence)):
            rows, place = np.flatnonzero(known & (answers.user == user)), self.place[items[user]]
            without = log_weight - evidence[rows] @ self._log_likelihood
            change = _normalised(log_weight) - _normalised(without)
            sway[rows] = np.tensordot(change, self.history[:, :, place] * (place >= 0), 1)
        return sway[:, 0], sway[:, 1]

    @cached_property
    def place(self) -> Ints:
        """[catalogue]: each item's place in `items`, or −1."""
        place = np.full(len(self.model.seen.base), -1)
        place[self.items] = np.arange(len(self.items))
        return place

    def _log_weights(self, answers: Answers, evidence: csr_array) -> Floats:
        """[users, peers]"""
        layout = (evidence.data, evidence.indices, evidence.indptr[answers.starts])
        by_user = csr_array(layout, shape=(len(answers), evidence.shape[1]))
        return np.asarray(by_user @ self._log_likelihood)

    def _evidence(self, answers: Answers) -> csr_array:
        """[answer rows, terms]: each answer as β times a sum of rows of `_log_likelihood`."""
        place, size = self.place[answers.item], len(self.items)
        known, rated = place >= 0, ~np.isnan(answers.rating)
        rating = self.model.rating
        surprise = (answers.rating - rating.base[answers.item]) / rating.noise[answers.item] ** 0.5
        terms = [place + size * rated, place + 2 * size, np.full(len(place), 3 * size)]
        amounts = [known, np.where(known & rated, surprise, 0), self.model.history_share(answers)]
        amount = (np.column_stack(amounts) * self._power(answers)[:, None]).astype(np.float32)
        row, kind = np.nonzero(amount)
        layout = (amount[row, kind], (row, np.column_stack(terms)[row, kind]))
        return csr_array(layout, shape=(len(place), 3 * size + 1))

    def _power(self, answers: Answers) -> Floats:
        """[answer rows]: β."""
        count = np.bincount(answers.user, self.place[answers.item] >= 0, len(answers))
        return np.asarray(SHARPNESS / np.sqrt(np.maximum(count, SHARPNESS**2))[answers.user])

    @cached_property
    def _log_likelihood(self) -> Floats:
        """[terms, peers], less what all peers share.

        Each item has a term for "not seen", one for a rating of μ, and one for each deviation
        above μ. The last term is for volunteering nothing of a whole history.
        """
        seen, rating = self.model.seen.of(self.items), self.model.rating.of(self.items)
        predicted = np.clip(seen.at(self.taste), *PREDICTED_BOUNDS)
        q = OWN_HISTORY * self.history[:, 0] + (1 - OWN_HISTORY) * predicted
        lean = self.taste @ rating.loading.T / np.sqrt(rating.noise)
        terms = [
            np.log1p(-self.model.answer_chance * q),
            np.log(q) - RATING_WEIGHT * lean**2 / 2,
            RATING_WEIGHT * lean,
            -q.sum(axis=1, keepdims=True),
        ]
        return np.ascontiguousarray(np.hstack(terms, dtype=np.float32).T)

    @cached_property
    def _ballots(self) -> Floats:
        return self.history.reshape(len(self.taste), -1).astype(np.float32)


def _normalised(log_weight: Floats) -> Floats:
    weight = log_weight - log_weight.max(axis=-1, keepdims=True)
    np.exp(weight.clip(LEAST_LOG_WEIGHT, out=weight), out=weight)
    weight /= weight.sum(axis=-1, keepdims=True)
    return np.asarray(weight)

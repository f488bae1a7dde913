"""A model put to work on the catalogue as it stands, for users as they are stored."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.catalogue import Catalogue
from warmstart.events import Reason, Recommended
from warmstart.interviews.novelties import Novelties
from warmstart.interviews.profile import Profile
from warmstart.methods.interface import Answers
from warmstart.methods.model import Model
from warmstart.methods.ranking import answered, batches, best, rated

REASONS = 3


class Advisor:
    def __init__(self, model: Model, catalogue: Catalogue) -> None:
        self.model = model
        self.catalogue = catalogue
        self._size = len(model.items)

    def questions(self, method: str, stage: int, profiles: Sequence[Profile]) -> list[list[str]]:
        """For each user, a whole stage of available items that they have not met yet."""
        asker, lists = self.model.methods[method], []
        for batch in batches(len(profiles), self._size):
            answers = self._answers(profiles[batch])
            met = [_put_to(profile) for profile in profiles[batch]]
            barred = self._bar(answered(answers, self._size), met)
            asked = asker.ask(self._evidence(answers), stage, barred)
            for profile, skip, chosen in zip(profiles[batch], met, asked, strict=True):
                items = [self.model.items[index] for index in chosen.tolist()]
                unmet = (i for i in self._unmodelled if i not in profile.ratings and i not in skip)
                items += islice(unmet, asker.stages[stage] - len(items))
                if stage == len(asker.stages) - 1:
                    exposed = self._novelties.for_user(profile.user, sum(asker.stages))
                    fresh = [i for i in exposed if i not in profile.ratings and i not in skip]
                    items = _ending_with(items, fresh)
                lists.append(items)
        return lists

    def recommendations(
        self,
        method: str,
        profiles: Sequence[Profile],
        count: int,
        exclude: Collection[str] = (),
        explain: bool = False,
    ) -> Iterator[list[Recommended]]:
        for batch in batches(len(profiles), self._size):
            answers = self._answers(profiles[batch])
            scores, ratings = self.model.methods[method].forecast(self._evidence(answers))
            barred = self._bar(rated(answers, self._size), [exclude] * len(answers))
            for profile, score, rating, chosen in zip(
                profiles[batch], scores, ratings, best(scores, barred, count), strict=True
            ):
                names = [self.model.items[index] for index in chosen.tolist()]
                items = list(
                    map(self._offer, names, score[chosen].tolist(), rating[chosen].tolist())
                )
                if explain and items:
                    for item, why in zip(
                        items, self._reasons(method, profile, chosen), strict=True
                    ):
                        item["because"] = why
                if len(items) < count:
                    least = items[-1]["score"] if items else 0
                    spare = islice(self._unrated(profile, exclude), count - len(items))
                    items += (self._offer(name, least, _typical(rating)) for name in spare)
                if explain:
                    for item in items[len(chosen) :]:
                        item["because"] = []
                yield items

    def predictions(
        self, method: str, profile: Profile, items: Sequence[str]
    ) -> dict[str, float | None]:
        """An item that the model does not know gets the mean of the user's predictions."""
        answers = self._evidence(self._answers([profile]))
        [rating] = self.model.methods[method].forecast(answers).rating
        index, typical = self.model.index, _typical(rating)
        return {i: _number(float(rating[index[i]]) if i in index else typical) for i in items}

    def _answers(self, profiles: Sequence[Profile]) -> Answers:
        index = self.model.index
        return Answers.of(
            [
                (index[item], math.nan if rating is None else rating, asked)
                for item, (rating, _, asked) in profile.ratings.items()
                if item in index
            ]
            for profile in profiles
        )

    def _evidence(self, answers: Answers) -> Answers:
        """Less ratings off the model's scale, from before that was known or since it grew."""
        if not (scale := self.model.scale):
            return answers
        off = (answers.rating < scale.low) | (answers.rating > scale.high)
        return answers.where(~off) if off.any() else answers

    def _bar(self, barred: Flags, also: Sequence[Collection[str]]) -> Flags:
        barred[:, self._unavailable] = True
        for user, items in enumerate(also):
            if items:
                barred[user, self._indices(items)] = True
        return barred

    def _indices(self, items: Collection[str]) -> Ints:
        index = self.model.index
        return np.array([index[item] for item in items if item in index], dtype=np.intp)

    def _offer(self, item: str, score: float, rating: float) -> Recommended:
        title = self.catalogue.title(item)
        return {"id": item, "title": title, "score": score, "predicted_rating": _number(rating)}

    def _unrated(self, profile: Profile, exclude: Collection[str]) -> Iterator[str]:
        given = profile.ratings
        for item in self._unmodelled:
            if item not in exclude and (item not in given or given[item][0] is None):
                yield item

    def _reasons(self, method: str, profile: Profile, chosen: Ints) -> Iterator[list[Reason]]:
        answers = self._evidence(self._answers([profile]))
        influence = self.model.methods[method].influence(answers, chosen[None]).T
        for rows in best(influence, influence <= 0, REASONS):
            names = (self.model.items[index] for index in answers.item[rows].tolist())
            yield [
                {
                    "id": name,
                    "title": self.catalogue.title(name),
                    "rating": profile.ratings[name][0],
                }
                for name in names
            ]

    @cached_property
    def _unavailable(self) -> Ints:
        return self._indices(self.catalogue.unavailable)

    @cached_property
    def _unmodelled(self) -> list[str]:
        """Available items that the model does not know. They fill a list that runs short."""
        listed = self.catalogue.items.items()
        return sorted(n for n, item in listed if item.available and n not in self.model.index)

    @cached_property
    def _novelties(self) -> Novelties:
        return Novelties.of(self.model, self.catalogue)


def _ending_with(items: list[str], last: list[str]) -> list[str]:
    """As many items as before, with `last` in place of the least useful ones."""
    last = last[: len(items)]
    return [item for item in items if item not in last][: len(items) - len(last)] + last


def _put_to(profile: Profile) -> list[str]:
    """The questions that the user has been shown and has not answered."""
    return [*profile.interview.questions, *profile.interview.passed] if profile.interview else []


def _typical(ratings: Floats) -> float:
    return float(ratings.mean()) if len(ratings) else math.nan


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value

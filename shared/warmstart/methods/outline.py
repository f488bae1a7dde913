"""ADL's lists and trees as nested text, for the terminal and the dashboard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from warmstart.methods.adl import Adl
from warmstart.methods.forest import LEAF, SUMMARIES

STRATEGIES = "ABC"


class Branch(TypedDict):
    label: str
    children: list[Branch]


def outline(adl: Adl, titles: Sequence[str]) -> list[Branch]:
    """One branch for each stage. In it, each group has its list and the tree that follows."""
    drawing = _Drawing(adl, titles)
    return [drawing.stage(stage) for stage in range(len(adl.stages))]


@dataclass(frozen=True)
class _Drawing:
    adl: Adl
    titles: Sequence[str]

    def stage(self, stage: int) -> Branch:
        groups = np.unique(self.adl.membership[stage])
        roots = self.adl.forest.root[groups]
        branches = []
        for root in np.unique(roots):
            sharing = groups[roots == root]
            items = self.questions(stage, sharing[0])
            asks = _branch("asks", *(_branch(self.titles[item]) for item in items))
            branches.append(_branch(", ".join(map(self.group, sharing)), asks, *self.tree(root)))
        return _branch(f"Stage {stage + 1}", *branches)

    def questions(self, stage: int, group: int) -> list[int]:
        """The group's list, less what its users were asked before, as on a tiny catalogue."""
        path = self.adl.membership[: stage + 1, np.argmax(self.adl.membership[stage] == group)]
        lengths = zip(path, self.adl.stages, strict=False)
        *earlier, own = (self.adl.rankings[at, :length].tolist() for at, length in lengths)
        return [item for item in own if not any(item in items for items in earlier)]

    def group(self, group: int) -> str:
        if not group:
            return "everybody"
        share = (self.adl.membership == group).sum() / self.adl.membership.shape[1]
        return f"group {group} ({STRATEGIES[self.adl.strategy[group]]}, {share:.0%} of users)"

    def tree(self, node: int) -> list[Branch]:
        """A test whose two sides end alike is left out."""
        forest = self.adl.forest
        if forest.feature[node] == LEAF:
            return [_branch(f"go to {self.group(forest.leads_to[node])}")]
        below, above = map(self.tree, forest.children[node])
        if below == above:
            return above
        return [_branch(f"if {self.test(node)}", *above), _branch("otherwise", *below)]

    def test(self, node: int) -> str:
        feature, threshold = self.adl.forest.feature[node], self.adl.forest.threshold[node]
        low, high = self.adl.neighbours.bounds
        rating = f"{low + threshold * (high - low):.3g}"
        if feature >= len(SUMMARIES):
            title = self.titles[feature - len(SUMMARIES)]
            return f"{title} is rated" + (f" above {rating}" if threshold >= 0 else "")
        if threshold < 0:
            return "anything is rated"
        name = SUMMARIES[feature]
        return f"the {name} is above {rating if name.endswith('rating') else f'{threshold:.0%}'}"


def _branch(label: str, *children: Branch) -> Branch:
    return {"label": label, "children": list(children)}

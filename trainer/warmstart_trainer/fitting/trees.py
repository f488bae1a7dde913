"""Fitting scikit-learn trees, and gathering them into a `Forest`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from warmstart.arrays import Floats, Ints
from warmstart.methods.forest import LEAF, Forest, feature_ids, features
from warmstart.methods.interface import Answers
from warmstart.methods.neighbours import Neighbours
from warmstart_trainer.corpus import Corpus

UNLABELLED = -1
STAND_INS = 100
"""How far a group's ranking runs past its list."""


@dataclass(frozen=True)
class Tree:
    """One tree, as `Forest` describes its nodes, with a label in place of each leaf's group."""

    feature: Ints
    threshold: Floats
    children: Ints
    label: Ints


def answer_table(corpus: Corpus, users: Ints, items: Ints, neighbours: Neighbours) -> Floats:
    """The features of training users who are asked `items`, and answer from their ratings."""
    said = corpus.ratings[users][:, items]
    answers = Answers(said.indptr, items[said.indices], said.data, np.ones(said.nnz, dtype=bool))
    return features(answers, items, neighbours)


def fit_tree(
    table: Floats, items: Ints, labels: Ints, model: DecisionTreeClassifier
) -> tuple[Tree, Ints]:
    """The tree that `model` learns from the labelled rows, and the label that it gives each row."""
    known = labels != UNLABELLED
    if len(np.unique(labels[known])) < 2:
        label = labels.max(initial=0, keepdims=True)
        stump = Tree(np.array([LEAF]), np.zeros(1), np.zeros((1, 2), dtype=np.intp), label)
        return stump, label.repeat(len(labels))

    nodes = model.fit(table[known], labels[known], check_input=False).tree_
    leaf = nodes.children_left < 0
    children = np.column_stack([nodes.children_left, nodes.children_right])
    tree = Tree(
        feature=np.where(leaf, LEAF, feature_ids(items)[nodes.feature]),
        threshold=nodes.threshold,
        children=np.where(leaf[:, None], np.arange(len(leaf))[:, None], children),
        label=model.classes_[nodes.value[:, 0].argmax(axis=1)],
    )
    return tree, tree.label[nodes.apply(table)]


def plant(trees: Sequence[Tree], successors: Sequence[Ints], tree_of_group: Ints) -> Forest:
    """`successors[t][label]` is the group that tree t's users with that label join."""
    first = np.cumsum([0, *(len(tree.label) for tree in trees[:-1])])
    return Forest(
        root=first[tree_of_group],
        feature=np.concatenate([tree.feature for tree in trees]),
        threshold=np.concatenate([tree.threshold for tree in trees]),
        children=np.concatenate([t.children + at for t, at in zip(trees, first, strict=True)]),
        leads_to=np.concatenate([to[t.label] for t, to in zip(trees, successors, strict=True)]),
    )

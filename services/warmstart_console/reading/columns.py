"""A query's columns as arrays, in one pass that never holds more than a block of text."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import compress
from typing import Any, Generic, TypeVar

import duckdb
import numpy as np
import pyarrow
from numpy.typing import NDArray

from warmstart.arrays import Flags, Ints
from warmstart_console.reading.table import Cell

Value = TypeVar("Value")

BLOCK_LINES = 500_000


@dataclass(frozen=True)
class Coded(Generic[Value]):
    """A column as its distinct values, and for each line the index of its own."""

    values: list[Value]
    codes: Ints

    def __getitem__(self, line: int) -> Value:
        return self.values[int(self.codes[line])]

    def compacted(self: "Coded[str]", kept: Flags) -> "Coded[str]":
        """With only the ids of kept lines, each once, shortest first so that numbers count up."""
        used = np.zeros(len(self.values), np.bool_)
        used[self.codes[kept]] = True
        ids = sorted(sorted(set(compress(self.values, used.tolist()))), key=len)
        places = {id: place for place, id in enumerate(ids)}
        return Coded(
            ids, np.array([places.get(id, -1) for id in self.values], np.int32)[self.codes]
        )


def load_columns(
    database: duckdb.DuckDBPyConnection, query: str
) -> tuple[dict[str, NDArray[Any]], dict[str, Coded[Cell]]]:
    """The columns of numbers, and the columns of text."""
    blocks: dict[str, list[NDArray[Any]]] = defaultdict(list)
    texts: dict[str, dict[Cell, int]] = defaultdict(dict)
    for block in database.sql(query).to_arrow_reader(BLOCK_LINES):
        for name, column in zip(block.schema.names, block.columns, strict=True):
            if pyarrow.types.is_string(column.type):
                known, coded = texts[name], column.dictionary_encode(null_encoding="encode")
                codes = [
                    known.setdefault(text, len(known)) for text in coded.dictionary.to_pylist()
                ]
                narrowest = np.min_scalar_type(len(known))
                blocks[name].append(np.array(codes, narrowest)[coded.indices.to_numpy()])
            else:
                blocks[name].append(column.to_numpy().copy())  # A view would keep the whole block.
    numbers = {name: np.concatenate(blocks.pop(name)) for name in list(blocks)}
    return numbers, {name: Coded(list(known), numbers.pop(name)) for name, known in texts.items()}

"""A query's columns as arrays, in one pass that never holds more than a block of text."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate, compress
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
    texts: dict[str, list[pyarrow.Array]] = defaultdict(list)
    for block in database.sql(query).to_arrow_reader(BLOCK_LINES):
        for name, column in zip(block.schema.names, block.columns, strict=True):
            if pyarrow.types.is_string(column.type):
                distinct, codes = _encoded(column)
                texts[name].append(distinct)
                blocks[name].append(codes)
            else:
                blocks[name].append(column.to_numpy().copy())  # A view would keep the whole block.
    coded = {name: _joined(texts.pop(name), blocks.pop(name)) for name in list(texts)}
    return {name: np.concatenate(blocks.pop(name)) for name in list(blocks)}, coded


def _encoded(texts: pyarrow.Array) -> tuple[pyarrow.Array, Ints]:
    coded = texts.dictionary_encode(null_encoding="encode")
    narrowest = np.min_scalar_type(len(coded.dictionary))
    return coded.dictionary, coded.indices.to_numpy().astype(narrowest)


def _joined(texts: list[pyarrow.Array], codes: list[Ints]) -> Coded[Cell]:
    """One column, from each block's own distinct texts and its codes for them."""
    distinct, places = _encoded(pyarrow.concat_arrays(texts))
    starts = accumulate(map(len, texts), initial=0)
    recoded = [places[start:].take(own) for own, start in zip(codes, starts, strict=False)]
    return Coded(distinct.to_pylist(), np.concatenate(recoded))

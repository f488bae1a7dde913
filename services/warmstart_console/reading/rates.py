"""The reward rates of real arms, for simulations."""

from pathlib import Path

import numpy as np

from warmstart.arrays import Floats
from warmstart.errors import InvalidInputError
from warmstart_console.reading import cells, roles
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.layout import Subject
from warmstart_console.reading.rejected import warn_of_rejected
from warmstart_console.reading.rows import Rows
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions

RATES = Subject(
    "rates",
    (roles.RATE, roles.PULLS, roles.SUCCESSES, roles.EXPERIMENT),
    lambda sample: {"rate": 0} if len(sample) == 1 else {},
)


def read_arm_rates(path: Path, options: ReadOptions = NO_OPTIONS) -> list[Floats]:
    """One array for each test, in the file's order. Rejected rows are named on standard error."""
    with open_table(path, options) as table:
        rows = Rows(table, RATES, options)
        rate = _rates(rows)
        named = rows.parse("experiment", cells.identifier, bad="") if "experiment" in rows else None
        warn_of_rejected(path, rows.finish())
    tests: dict[str, list[float]] = {}
    for line in np.flatnonzero(rows.kept).tolist():
        tests.setdefault(named[line] if named else "", []).append(rate[line])
    return [np.array(rates) for rates in tests.values()]


def _rates(rows: Rows) -> Floats:
    if "pulls" in rows and "successes" in rows:
        pulls, successes = (rows.numbers(role, cells.count) for role in ("pulls", "successes"))
        rows.reject(pulls == 0, "pulls", "give no rate")
        rows.reject(successes > pulls, "successes", "are more than the pulls")
        return successes / np.maximum(pulls, 1)
    if "rate" in rows:
        return rows.numbers("rate", cells.share)
    raise InvalidInputError("it needs a column named rate, or two named impressions and clicks")

"""The one reader of ratings, catalogues, decision logs and arm rates.

`formats` opens any file as a `Table` of text cells, `layout` finds which column plays which
role, and `rows` loads those columns and keeps account of every row that is refused. The four
readers on top say only what their columns mean.
"""

from warmstart_console.reading.decisions import DecisionLog, read_decisions
from warmstart_console.reading.items import Item, read_items, read_items_beside_ratings
from warmstart_console.reading.rates import read_arm_rates
from warmstart_console.reading.ratings import Reading, read_ratings
from warmstart_console.reading.rejected import Rejected, warn_of_rejected
from warmstart_console.reading.summary import print_summary, summarize

__all__ = [
    "DecisionLog",
    "Item",
    "Reading",
    "Rejected",
    "print_summary",
    "read_arm_rates",
    "read_decisions",
    "read_items",
    "read_items_beside_ratings",
    "read_ratings",
    "summarize",
    "warn_of_rejected",
]

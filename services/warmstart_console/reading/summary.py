"""What was understood of a ratings file, for people and for programs."""

from datetime import UTC, datetime
from typing import Any, SupportsFloat

import numpy as np

from warmstart_console.reading.ratings import Reading
from warmstart_console.reading.rejected import warn_of_rejected
from warmstart_console.terminal import print_table


def summarize(reading: Reading) -> dict[str, Any]:
    """The fields of `warmstart inspect --json`."""
    ratings, scale = reading.ratings, reading.scale
    seen = ~np.isnan(ratings.rating)
    time = ratings.time
    return {
        "ratings": len(ratings),
        "users": len(ratings.users),
        "items": len(ratings.items),
        "mean": float(ratings.rating.mean(where=seen)) if seen.any() else None,
        "first_time": None if time is None else _utc(np.nanmin(time)),
        "last_time": None if time is None else _utc(np.nanmax(time)),
        "rejected": reading.rejected.count,
        "not_seen": int((~seen).sum()),
        "without_time": len(ratings) if time is None else int(np.isnan(time).sum()),
        "superseded": reading.superseded,
        "dropped_zeros": reading.dropped_zeros,
        "scale": str(scale) if scale else None,
        "liked": scale.liked if scale else None,
        "format": reading.format,
        "columns": reading.columns,
    }


def print_summary(reading: Reading) -> None:
    """Print what was understood, and name the rejected rows on standard error."""
    facts, scale = summarize(reading), reading.scale
    span = f"{facts['first_time']} to {facts['last_time']}" if facts["first_time"] else None
    rare_counts = {
        'Answers of "not seen"': facts["not_seen"],
        "Without a time": span and facts["without_time"],
        "Replaced by a later rating": reading.superseded,
        "Zeros dropped": reading.dropped_zeros,
    }
    rows = [
        ("Format", reading.format),
        *((role.capitalize(), label) for role, label in reading.columns.items()),
        ("Scale", f"{scale}, liked from {scale.liked:g}" if scale else "unknown; see --scale"),
        *((name.capitalize(), f"{facts[name]:,}") for name in ("ratings", "users", "items")),
        ("Mean rating", "none" if facts["mean"] is None else f"{facts['mean']:.3f}"),
        ("Time span", span or "no times; the file's order stands in for them"),
        *((name, f"{count:,}") for name, count in rare_counts.items() if count),
        ("Rejected rows", f"{reading.rejected.count:,}"),
    ]
    print_table(str(reading.path), ("", "Read as"), rows)
    warn_of_rejected(reading.path, reading.rejected)


def _utc(seconds: SupportsFloat) -> str:
    return datetime.fromtimestamp(float(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

"""Versions and their scores, as commands print them."""

from warmstart.backend import Backend
from warmstart.state.control import Score, Version
from warmstart_console.terminal import print_table, remarks, results
from warmstart_trainer.publishing import versions

SCORE_HEADER = ("Stages", "RMSE", "nDCG@10", "Answered")


def score_cells(score: Score) -> tuple[str, ...]:
    figures = (score.rmse, ".3f"), (score.ndcg, ".3f"), (score.answered, ".0%")
    cells = ("-" if value is None else format(value, form) for value, form in figures)
    return ",".join(map(str, score.stages)) or "-", *cells


def print_scores(version: Version) -> None:
    rows = [
        (f"{name} (default)" if name == version.method else name, *score_cells(score))
        for name, score in version.scores.items()
    ]
    if version.no_questions:
        rows.append(("no questions", *score_cells(version.no_questions)))
    print_table(
        f"{version.name}: {version.ratings:,} ratings by {version.users:,} users, "
        "scored on held-out users",
        ("Method", *SCORE_HEADER),
        rows,
    )
    for name, reason in version.left_out.items():
        remarks.print(f"{name} was left out: {reason}")


async def print_serving(backend: Backend) -> None:
    """Once new users get the live version."""
    served, live = await versions.served(backend), backend.control.current.live
    if served:
        results.print(f"New users get {live}.")
    else:
        remarks.print(f"{live} is live, but no questionnaire service has taken it up yet.")

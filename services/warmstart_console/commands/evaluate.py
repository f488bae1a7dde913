"""`warmstart evaluate`."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmstart.errors import InvalidInputError, TooLittleDataError
from warmstart_console.arguments import FILE, PICTURE, parse_stages
from warmstart_console.reading_options import ReadOptions, reading_options
from warmstart_console.terminal import print_table, progress, remarks

if TYPE_CHECKING:
    from warmstart_trainer.corpus import Corpus
    from warmstart_trainer.evaluation.comparison import Outcome
    from warmstart_trainer.evaluation.metrics import Estimate
    from warmstart_trainer.evaluation.protocol import Panel

MOST_TEST_USERS = 5_000
HEADER = ("Questions", "RMSE", "nDCG@10", "Precision@10", "Answered", "Coverage")


@click.command("evaluate")
@click.argument("ratings", type=FILE)
@click.option("--methods", metavar="A,B", show_default="all", help="The methods to compare.")
@click.option(
    "--stages",
    "plans",
    type=parse_stages,
    multiple=True,
    default=("2,2,2", "4,3,3", "10,10,10"),
    metavar="N,N,N",
    help="The stage lengths of a questionnaire. Repeat the option to compare several.",
)
@click.option(
    "--plot",
    "picture",
    type=PICTURE,
    help="Draw quality against the number of questions into this file.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@reading_options
def command(
    ratings: Path,
    methods: str | None,
    plans: tuple[tuple[int, ...], ...],
    picture: Path | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Compare the questionnaire methods on a held-out fifth of a file's users."""
    from warmstart.ratings import infer_scale
    from warmstart_console.reading import read_ratings, warn_of_rejected
    from warmstart_trainer.corpus import Corpus
    from warmstart_trainer.evaluation.protocol import split

    names = _method_names(methods)
    reading = read_ratings(ratings, options)
    warn_of_rejected(ratings, reading.rejected)
    scale = reading.scale or infer_scale(reading.ratings.rating)
    training, panel = split(reading.ratings, scale, most_users=MOST_TEST_USERS)
    corpus = Corpus.of(training, scale)
    compared = _compare(names, corpus, panel, plans)

    title = f"{ratings.name}: {corpus.users:,} training users, {len(panel):,} test users"
    if as_json:
        results = {name: list(map(_as_json, own)) for name, own in compared.items()}
        report = {"training_users": corpus.users, "test_users": len(panel), "methods": results}
        click.echo(json.dumps(report))
    else:
        click.echo(f"{title}\n± is half the 95% interval.")
        for name, own in compared.items():
            print_table(name, HEADER, map(_as_row, own))
    if picture:
        from warmstart_trainer.evaluation.plot import plot

        plot(compared, title).savefig(picture)
        remarks.print(f"Wrote {picture}")


def _method_names(methods: str | None) -> list[str]:
    from warmstart_trainer.fitters import FITTERS

    names = [name.strip() for name in methods.split(",")] if methods else list(FITTERS)
    if unknown := [name for name in names if name not in FITTERS]:
        raise InvalidInputError(f"no method is called {unknown[0]!r}; use {', '.join(FITTERS)}")
    return names


def _compare(
    names: list[str], corpus: Corpus, panel: Panel, plans: tuple[tuple[int, ...], ...]
) -> dict[str, list[Outcome]]:
    from warmstart_trainer.evaluation.comparison import outcomes
    from warmstart_trainer.fitters import FITTERS

    compared: dict[str, list[Outcome]] = {}
    for name in dict.fromkeys(names):
        try:
            with progress(f"{name:10}") as advance:
                own = []
                for outcome in outcomes(FITTERS[name], corpus, panel, plans):
                    own.append(outcome)
                    advance(len(own), len(plans) + 2)
            compared[name] = own
        except TooLittleDataError as error:
            remarks.print(f"Left out {name}: {error}")
    if not compared:
        raise TooLittleDataError("the ratings are too few for any of the methods")
    return compared


def _as_json(outcome: Outcome) -> dict[str, object]:
    def estimate(figure: Estimate) -> dict[str, float] | None:
        return None if math.isnan(figure.value) else figure._asdict()

    return {
        "questions": outcome.questions,
        "stages": outcome.stages,
        "rmse": estimate(outcome.rmse),
        "ndcg": estimate(outcome.ndcg),
        "precision": estimate(outcome.precision),
        "answered": estimate(outcome.answered),
        "coverage": outcome.coverage,
    }


def _as_row(outcome: Outcome) -> list[str]:
    def estimate(figure: Estimate, style: str = ".3f") -> str:
        margin = format((figure.high - figure.low) / 2, style).lstrip("0")
        return "" if math.isnan(figure.value) else f"{figure.value:{style}}±{margin}"

    asked = "all" if outcome.stages is None else ",".join(map(str, outcome.stages)) or "none"
    return [
        asked,
        *map(estimate, (outcome.rmse, outcome.ndcg, outcome.precision)),
        estimate(outcome.answered, ".2f"),
        f"{outcome.coverage:.1%}",
    ]

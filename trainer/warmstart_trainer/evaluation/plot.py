"""Quality against the number of questions."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from warmstart_trainer.evaluation.comparison import Outcome
from warmstart_trainer.fitters import FITTERS

PANELS = {"rmse": "RMSE (lower is better)", "ndcg": "nDCG@10 (higher is better)"}


def plot(methods: Mapping[str, Sequence[Outcome]], title: str) -> Figure:
    """A line for each method with its 95% band, and a dot apart for the whole pool."""
    counts = sorted({outcome.questions or 0 for own in methods.values() for outcome in own})
    apart = 1.2 * counts[-1]
    figure = Figure(figsize=(11, 4.4), dpi=120, layout="constrained")
    figure.suptitle(title)
    for axes, (measure, heading) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
        for name, (*asked, whole_pool) in methods.items():
            colour = f"C{list(FITTERS).index(name)}"
            questions = [outcome.questions or 0 for outcome in asked]
            value, low, high = zip(*(getattr(outcome, measure) for outcome in asked), strict=True)
            axes.plot(questions, value, "o-", color=colour, label=name)
            axes.fill_between(questions, low, high, color=colour, alpha=0.1, linewidth=0)
            axes.plot(apart, getattr(whole_pool, measure).value, "D", color=colour)
        axes.set_xticks([*counts, apart], [*map(str, counts), "whole\npool"])
        axes.set(title=heading, xlabel="Questions")
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    return figure

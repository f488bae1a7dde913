"""The two classic pictures of a simulation."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from warmstart_bandit.offline.simulation import Performance
from warmstart_bandit.policies import KINDS


def plot(performances: Mapping[str, Performance], title: str) -> Figure:
    figure = Figure(figsize=(11, 4.4), dpi=120, layout="constrained")
    figure.suptitle(title)
    share, regret = figure.subplots(1, 2)
    for kind, performance in performances.items():
        # A kind keeps its colour from one plot to the next.
        colour = f"C{len(KINDS) - 1 - KINDS.index(kind)}"
        marker = "o" if len(performance.pulls) == 1 else ""
        share.plot(performance.pulls, performance.optimal_share, marker, c=colour, label=kind)
        regret.plot(performance.pulls, performance.regret, marker, c=colour)

    share.set(title="Pulls so far that went to the best arm", ylim=(0, 1))
    share.yaxis.set_major_formatter(PercentFormatter(1))
    # Good and bad policies differ a hundredfold. Unlike a log scale, this one can show 0.
    regret.set_yscale("symlog", linthresh=1)
    regret.set_title("Regret so far")
    regret.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    for axes in (share, regret):
        axes.set(xlabel="Pulls", xlim=(0, None))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    return figure

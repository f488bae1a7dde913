"""What an experiment's sums show. Every statement holds however often anyone looks."""

from warmstart_bandit.statistics.comparison import Comparison, Outcomes, compare
from warmstart_bandit.statistics.sample_ratio import sample_ratio_warning
from warmstart_bandit.statistics.wording import verdict

__all__ = ["Comparison", "Outcomes", "compare", "sample_ratio_warning", "verdict"]

"""Tests of several methods over several data sets, from one mean score for each pair of these."""

from itertools import combinations
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

ALPHA = 0.05
# Means that differ only by rounding error are ties.
DIGITS = 12


def mean_ranks(means: pd.DataFrame) -> pd.Series:
    """Each column's mean rank over the rows, best first. The highest score has rank 1."""
    return means.round(DIGITS).rank(axis=1, ascending=False).mean().sort_values(kind="stable")


def friedman(means: pd.DataFrame) -> tuple[float, float]:
    """The statistic and p-value of Friedman's test, which needs three columns or more."""
    scores = means.round(DIGITS).to_numpy()
    if not np.ptp(scores, axis=1).any():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*scores.T)
    return float(result.statistic), float(result.pvalue)


def wilcoxon_holm(means: pd.DataFrame, control: str | None = None) -> pd.DataFrame:
    """A signed-rank test of each pair of columns, or of the control and each other column.

    Holm's correction is over all these tests.
    """
    from statsmodels.stats.multitest import multipletests

    against_control = [(control, other) for other in means if other != control]
    rows = []
    for first, second in combinations(means, 2) if control is None else against_control:
        gaps = (means[first] - means[second]).round(DIGITS).to_numpy()
        wins, losses = (gaps > 0).sum(), (gaps < 0).sum()
        rows.append((first, second, wins, len(gaps) - wins - losses, losses, signed_rank_p(gaps)))
    table = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    return table.assign(**{"Holm p": multipletests(table["p"], method="holm")[1] if rows else []})


def signed_rank_p(gaps: NDArray[np.float64]) -> float:
    """The exact two-sided p-value of Wilcoxon's test, over all ways to give the gaps their signs.

    Gaps of zero are left out, and equal gaps share their mean rank. With such ties SciPy's own
    test approximates, in a way that depends on its version.
    """
    gaps = gaps[gaps != 0]
    ranks = np.rint(2 * stats.rankdata(np.abs(gaps))).astype(int)  # doubled, to be whole
    smaller_sum = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    chances = np.zeros(smaller_sum + 1)  # of each sum of the positive ranks, up to that one
    chances[0] = 1
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def sets_needed(n_methods: int, has_control: bool = False) -> int:
    """The fewest data sets on which any pair can differ significantly after the correction."""
    n_tests = n_methods - 1 if has_control else comb(n_methods, 2)
    return int(np.log2(2 * n_tests / ALPHA)) + 1


def joined(ranks: pd.Series, pairs: pd.DataFrame) -> pd.DataFrame:
    """For each two methods, whether no pair differs among them and all that rank between them.

    A bar covers a whole stretch of ranks, so it may not pass over a pair that differs.
    """
    table = pd.DataFrame(True, ranks.index, ranks.index)
    for pair in pairs.loc[pairs["Holm p"] < ALPHA, ["first", "second"]].to_numpy():
        better, worse = ranks <= ranks[pair].min(), ranks >= ranks[pair].max()
        table.loc[better, worse] = table.loc[worse, better] = False
    return table | np.eye(len(ranks), dtype=bool)


def draw_critical_difference(
    ranks: pd.Series, pairs: pd.DataFrame, control: str | None, title: str, *paths: Path
) -> None:
    """Draw the mean ranks, with a bar across each stretch in which no pair differs.

    With a control there are no bars, and the methods that differ from it are red.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
    from scikit_posthocs import critical_difference_diagram

    bars, colors = joined(ranks, pairs), dict.fromkeys(ranks.index, "0.25")
    if control is not None:
        bars &= np.eye(len(ranks), dtype=bool)
        colors |= dict.fromkeys(pairs.loc[pairs["Holm p"] < ALPHA, "second"], "tab:red")
        colors[control] = "tab:blue"
    with rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        figure = Figure(figsize=(8, 1.2 + 0.16 * len(ranks)))
        axes = figure.subplots()
        critical_difference_diagram(
            ranks,
            bars.astype(float),
            ax=axes,
            label_fmt_left="{label} ({rank:.2f})  ",
            label_fmt_right="  ({rank:.2f}) {label}",
            color_palette=colors,
            marker_props={"s": 14},
            elbow_props={"linewidth": 0.8},
            crossbar_props={"color": "tab:blue", "linewidth": 3},
        )
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set_title(title, fontsize=10, pad=28)
        for path in paths:
            figure.savefig(path, dpi=150, bbox_inches="tight")

"""The suites that are scored by final values, since no minimum is known or few trials come near it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from repro.benchmarking.comparison.design import ABLATED, CEC_BUDGET, GTOP_BUDGETS
from repro.benchmarking.comparison.measures import CONTESTANTS
from repro.benchmarking.comparison.split import TUNED
from repro.experiments.tables import DASH, Table, figure, interval
from repro.problems import SUITES
from repro.search.box import Floats
from repro.statistics.intervals import Estimate
from repro.statistics.standings import chance_of_winning, mean_ranks

HYBRIDS = [f"f{number}" for number in range(11, 21)]


def _values(rows: pd.DataFrame, column: str = "value") -> Floats:
    """By problem and trial."""
    return rows.pivot(index="function", columns="trial", values=column).fillna(np.inf).to_numpy()


def _solvers(rows: pd.DataFrame) -> list[str]:
    return [name for name in CONTESTANTS if (rows["solver"] == name).any()]


def gtop_chances(finals: pd.DataFrame, tuned: bool) -> dict[tuple[int, str, int], Estimate]:
    """By guided's budget, the peer, and the multiple of that budget that the peer had."""
    rows = finals[(finals["suite"] == "gtop") & (finals["function"].isin(TUNED["gtop"]) == tuned)]
    runs = {key: _values(each) for key, each in rows.groupby(["solver", "budget"])}
    return {
        (budget, peer, times): chance_of_winning(zip(runs["guided", budget], theirs, strict=True))
        for budget in GTOP_BUDGETS
        for peer in _solvers(rows)[1:]
        for times in (1, 2)
        if ("guided", budget) in runs and (theirs := runs.get((peer, times * budget))) is not None
    }


def cec_ranks(rows: pd.DataFrame, by_mean: bool = False) -> dict[str, Estimate]:
    values = np.array([_values(rows[rows["solver"] == name]) for name in _solvers(rows)])
    return dict(zip(_solvers(rows), mean_ranks(values, np.mean if by_mean else np.median), strict=True))


def gtop_table(finals: pd.DataFrame) -> Table:
    lines = []
    for part, tuned in (("held out", False), ("tuned on", True)):
        chances = gtop_chances(finals, tuned)
        for budget, peer in dict.fromkeys(key[:2] for key in chances):
            cells = (interval(chances[budget, peer, times], ".2f") for times in (1, 2))
            lines.append([part, f"{budget:,}", peer, *cells])
    note = (
        f"ESA's trajectories. It was tuned on {', '.join(TUNED['gtop'])}, with other seeds. "
        "The chance is averaged over the problems, and a tie counts half. Intervals are by resampling the trials."
    )
    header = ["Problems", "Evaluations", "Peer", "With the same budget", "When the peer has twice the budget"]
    return Table("GTOP: the chance that a guided run ends below a peer's", header, lines, note)


def cec_table(finals: pd.DataFrame) -> Table:
    lines = []
    for dim, rows in finals[(finals["suite"] == "cec2017") & finals["solver"].isin(CONTESTANTS)].groupby(
        "dim"
    ):
        hybrids, trials = rows[rows["function"].isin(HYBRIDS)], str(rows["trial"].nunique())
        columns = [cec_ranks(rows), cec_ranks(hybrids) if len(hybrids) else {}, cec_ranks(rows, by_mean=True)]
        for name in columns[0]:
            cells = (interval(each[name], ".2f") if each else DASH for each in columns)
            lines.append([str(dim), name, trials, *cells])
    note = (
        f"Friedman's mean ranks after {CEC_BUDGET:,} × D evaluations, on the even functions, which are held out. "
        "Errors up to 1e-8 count as 0. Intervals are by resampling the trials."
    )
    header = ["D", "Solver", "Trials", "By median error", "Hybrids alone", "By mean error"]
    return Table("CEC 2017: ranks", header, lines, note)


def parts_table(finals: pd.DataFrame) -> Table:
    lines, keys = [], ["suite", "dim", "budget", "function", "trial"]
    whole = finals[finals["solver"] == "guided"]
    pairs = finals[finals["solver"].isin(ABLATED)].merge(whole, on=keys, suffixes=("", "_whole"))
    for (name, suite, budget), rows in pairs.groupby(["solver", "suite", "budget"]):
        chance = chance_of_winning(zip(_values(rows, "value_whole"), _values(rows), strict=True))
        lines.append([name, SUITES[suite].title, f"{budget:,}", interval(chance, ".2f")])
    note = (
        "On the trajectories that were tuned on, and on CEC 2017's even functions at D=10. Many of CEC's functions are "
        "sums over groups of coordinates, which the groups move finds and no peer looks for."
    )
    header = ["Variant", "Problems", "Evaluations", "The chance that guided ends below it"]
    return Table("What each part is worth: final values", header, lines, note)


def median_tables(finals: pd.DataFrame) -> Iterator[Table]:
    for suite, rows in finals[finals["solver"].isin(CONTESTANTS)].groupby("suite", sort=False):
        names: Sequence[str] = _solvers(rows)
        keys = [
            rows["function"].astype(pd.CategoricalDtype(SUITES[suite].functions)),
            "dim",
            "budget",
            "solver",
        ]
        medians = rows.fillna({"value": np.inf}).groupby(keys)["value"].median().unstack()[names]
        lines = [
            [
                function,
                str(dim),
                f"{budget:,}",
                *(figure(each, ",.4g" if abs(each) < 1e3 else ",.0f") for each in row),
            ]
            for (function, dim, budget), row in medians.iterrows()
        ]
        measure = "value" if suite == "gtop" else "error"
        yield Table(
            f"{SUITES[suite].title}: the median {measure}", ["Problem", "D", "Evaluations", *names], lines
        )

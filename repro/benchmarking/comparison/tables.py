"""The comparison's tables, from its stored rows."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from repro.benchmarking.comparison.contests import cec_table, gtop_table, median_tables, parts_table
from repro.benchmarking.comparison.design import LONGEST, MAIN_DIM, PAPER_BUDGET, SCORING, STARTED
from repro.benchmarking.comparison.measures import (
    CONTESTANTS,
    bbob_rows,
    by_solver,
    closest_peer,
    counts,
    lead,
    ratio_to_published_ssde,
    scores,
    share,
    sp_ratio,
)
from repro.experiments.guarded import INFEASIBLE
from repro.experiments.tables import DASH, Table, figure, interval, interval_on
from repro.problems import SUITES, fits
from repro.replication.paper1.table3 import published
from repro.statistics.performance import performance

GROUPS = {
    "separable": range(1, 6),
    "moderate": range(6, 10),
    "ill-conditioned": range(10, 15),
    "multimodal": range(15, 20),
    "weak structure": range(20, 25),
}
PAPER_SUITES = {"moved": "optimum moved", "rotated": "optimum moved and rotated"}

# Read from COCO's published plots, at D=10 and the suite's budgets.
RECORDS = {
    "bbob-constrained": ("COCO's record, COBYLA", (0.633, 0.711, 0.733)),
    "bbob-mixint": ("COCO's records of 2019", (0.221, 0.568, 0.652)),
    "bbob-noisy": ("COCO's record, IPOP-saACM", (0.225, 0.405, 0.502)),
}
# From the expected runtimes that cocopp ships, by dimension and budget.
PORTFOLIO = {
    10: {50: 0.382, 100: 0.524, 500: 0.743, 2000: 0.803},
    20: {50: 0.317, 100: 0.446, 500: 0.712, 2000: 0.775},
}

_QUOTED = "The quoted figures were read from COCO's published plots, which pool other instances by simulated restarts."
_FITS = "Solved means a misfit of 1e-8. The held-out models were written after the guided search's tuning had ended."
NOTES = {
    "bbob": "51 targets from 1e2 to 1e-8 on each function, one trial an instance.",
    "cec2014": "The same targets as on BBOB.",
    "cec2006": "Without g20 and g22. Solved means a feasible point within 1e-4 of the best value known. An equality "
    "is a band of 1e-4 either way.",
    "bbob-constrained": "COCO's 41 targets, from 1e2 to 1e-6, on the error (or 0, if negative) plus the sum of the "
    "violations. Here a point costs one evaluation. COCO charges one for the objective and one for the constraints, "
    "so only the rows at two a point compare with its record. COCO also offers a feasible first point and allows "
    f"points outside the box; these runs had neither. {_QUOTED}",
    "bbob-mixint": f"The same targets as on BBOB. Eight of the ten coordinates are integers. {_QUOTED}",
    "bbob-noisy": "The same targets as on BBOB. As in COCO, every point evaluated scores its value without the noise, "
    f"so this does not test whether a solver knows its best point. {_QUOTED}",
    "fits-10": _FITS,
    "fits-1000": _FITS,
}

_on = partial(interval_on, spec=".3f")


class Arena(NamedTuple):
    """Problems that are scored together, and each contestant's trials on them."""

    title: str
    suite: str
    solvers: dict[str, pd.DataFrame]

    @property
    def budgets(self) -> Sequence[int | None]:
        return SCORING[self.suite].budgets or [None]


def arenas(rows: pd.DataFrame) -> list[Arena]:
    found = []
    for suite in SCORING:
        parts = {f"The paper's, {suite}": rows}
        if suite.startswith("fits"):
            halves = {"tuned on": fits.TUNED, "held out": fits.HELD_OUT}
            parts = {f"{suite}, {half}": rows[rows["function"].isin(each)] for half, each in halves.items()}
        elif suite == "bbob":
            parts = {f"BBOB, D={dim}": each for dim, each in rows.groupby("dim")}
        elif suite in SUITES:
            parts = {SUITES[suite].title: rows}
        found += [Arena(title, suite, by_solver(each, suite)) for title, each in parts.items()]
    return [arena for arena in found if arena.solvers]


def _budget(budget: int | None) -> str:
    return f"{budget} × D" if budget else f"{PAPER_BUDGET:,}"


def _trials(trials: pd.DataFrame, budgets: Sequence[int | None]) -> str:
    """How many ran, and how far if not to the end."""
    furthest = {len(scores(trials, budget)): budget for budget in budgets}
    return "; ".join(
        str(count) if budget in (None, LONGEST) else f"{count} to {_budget(budget)}"
        for count, budget in furthest.items()
        if count
    )


def _whole(rows: pd.DataFrame, suite: str) -> bool:
    """A quoted figure is of the whole suite, and says nothing of a part."""
    return bool(rows["function"].nunique() == len(SUITES[suite].functions))


def lead_table(found: Sequence[Arena]) -> Table:
    lines = []
    for arena in found:
        for budget in arena.budgets:
            if closest := closest_peer(arena.solvers, budget):
                name, (difference, trials) = closest
                shown = "ahead" if difference.low > 0 else "behind" if difference.high < 0 else "nothing"
                short = [each for each, ran in arena.solvers.items() if scores(ran, budget).empty]
                ours = figure(share(arena.solvers["guided"], budget).value, ".3f")
                against = [name, str(trials), interval(difference, "+.3f"), shown]
                lines.append([arena.title, _budget(budget), ours, *against, ", ".join(short)])
    header = [
        "Problems",
        "Budget",
        "Guided",
        "Closest peer",
        "Trials",
        "Guided's lead",
        "Shown",
        "Stopped earlier",
    ]
    note = (
        "Shares of the targets reached, or of the problems solved. Guided's own is from all its trials. Its lead is a "
        "paired difference, on the trials that both ran, and one trial gives no interval. The closest peer is the one "
        "that it leads least. Nothing is claimed against a peer that stopped earlier or did not run."
    )
    return Table("Guided and the closest peer", header, lines, note)


def coverage_table(found: Sequence[Arena]) -> Table:
    def cell(arena: Arena, name: str) -> str:
        return _trials(arena.solvers[name], arena.budgets) if name in arena.solvers else "not run"

    lines = [[arena.title, *(cell(arena, name) for name in CONTESTANTS)] for arena in found]
    note = (
        "Trials on each problem, sized by each solver's cost. Of the peers, only SLSQP and scipy's DE take "
        "constraints here, and only scipy's DE integers."
    )
    return Table("Where each solver ran", ["Problems", *CONTESTANTS], lines, note)


def paper_table(rows: pd.DataFrame, suite: str) -> Table:
    solvers, lines = by_solver(rows, suite), []
    for name, trials in solvers.items():
        ours = (
            DASH if name == "guided" or "guided" not in solvers else _on(sp_ratio(solvers["guided"], trials))
        )
        solved, to_paper = interval(share(trials), ".3f"), _on(ratio_to_published_ssde(rows, suite, name))
        lines.append([name, _trials(trials, [None]), solved, to_paper, ours])
    header = ["Solver", "Trials", "Mean SR", "SP over the published SSDE's", "Guided's SP over this one's"]
    note = (
        f"Tolerance 1e-7, at most {PAPER_BUDGET:,} evaluations. In each trial the optimum lies anywhere in the box and "
        "the box is translated. Michalewicz is only translated, and is left out of the rotated suite. SSDE's figures "
        "were published for the unmoved problems. Solvers that plan by the budget are slowed by it on easy problems."
    )
    return Table(f"The paper's problems, {PAPER_SUITES[suite]}", header, lines, note)


def problem_table(rows: pd.DataFrame, suite: str) -> Table:
    solvers = {name: counts(trials) for name, trials in by_solver(rows, suite).items()}
    paper, lines = published().sp, []
    for key in next(iter(solvers.values()), {}):
        results = (performance(each[key]) for each in solvers.values())
        cells = [
            figure(sp.value) + (f" ({sr.value:.1f})" if 0 < sr.value < 1 else "") for _, sr, sp in results
        ]
        lines.append([key[0], str(key[1]), *cells, figure(paper[*key, "SSDE"])])
    note = "SP = NFC / SR, with SR in parentheses when it is below 1. A dash means that no trial succeeded."
    return Table(f"SP by problem, {PAPER_SUITES[suite]}", ["F", "D", *solvers, "published SSDE"], lines, note)


def share_table(arena: Arena) -> Table:
    scoring, lines = SCORING[arena.suite], []
    charges = {"": 1, ", at two a point": 2} if arena.suite == "bbob-constrained" else {"": 1}
    for label, charge in charges.items():
        for name, trials in arena.solvers.items():
            shares = (interval(share(trials, budget // charge), ".3f") for budget in scoring.budgets)
            lines.append([name + label, _trials(trials, scoring.budgets), *shares])
    if arena.suite in RECORDS and _whole(next(iter(arena.solvers.values())), arena.suite):
        name, record = RECORDS[arena.suite]
        lines.append([f"{name} (quoted)", DASH, *(f"{each:.3f}" for each in record)])
    title = f"{arena.title}: the share of {'targets reached' if scoring.targets > 1 else 'problems solved'}"
    return Table(title, ["Solver", "Trials", *map(_budget, scoring.budgets)], lines, NOTES[arena.suite])


def runtime_table(runtimes: pd.DataFrame) -> Table:
    budgets, lines = SCORING["bbob"].budgets, []
    for suite, scoring in SCORING.items():
        for dim, rows in runtimes[runtimes["suite"] == suite].groupby("dim"):
            title = f"{SUITES[suite].title}, D={dim}"
            shares = {
                name: (each.groupby("budget")["reached"].mean() / scoring.targets).to_dict()
                for name, each in by_solver(rows, suite).items()
            }
            if suite == "bbob" and dim in PORTFOLIO and _whole(rows, suite):
                shares["COCO's best of 2009 to 2016 (quoted)"] = PORTFOLIO[dim]
            for name, each in shares.items():
                lines.append([title, name, *(f"{each[n]:.3f}" if n in each else DASH for n in budgets)])
    note = (
        "The share of the targets whose expected runtime, over a solver's trials, is within the budget. COCO's best is "
        "no one solver: it takes the quickest of all entries for each function and target."
    )
    return Table("Scored by expected runtime", ["Problems", "Solver", *map(_budget, budgets)], lines, note)


def group_table(rows: pd.DataFrame) -> Table:
    lines = []
    for budget in (500, LONGEST):
        for name, trials in bbob_rows(rows, MAIN_DIM).items():
            if len(table := scores(trials, budget)):
                means = table.mean()
                shares = (means.reindex([f"f{n}" for n in group]).mean() for group in GROUPS.values())
                lines.append(
                    [_budget(budget), name, str(len(table)), *(figure(each, ".2f") for each in shares)]
                )
    groups = [f"{name} (f{group[0]}–{group[-1]})" for name, group in GROUPS.items()]
    return Table(
        f"BBOB at D={MAIN_DIM}, by group of functions", ["Budget", "Solver", "Trials", *groups], lines
    )


def variant_tables(rows: pd.DataFrame, prefix: str, title: str, note: str) -> Iterator[Table]:
    names = ["guided", *(name for name in rows["solver"].unique() if name.startswith(prefix))]
    note += " Each is set against guided on the same trials."
    budgets = SCORING["bbob"].budgets
    if (guided := (on_bbob := bbob_rows(rows, MAIN_DIM, names)).pop("guided", None)) is not None:
        lines = [
            [
                name,
                _trials(each, budgets),
                *(interval(lead(each, guided, n).difference, "+.3f") for n in budgets),
            ]
            for name, each in on_bbob.items()
        ]
        header = ["Variant", "Trials", *map(_budget, budgets)]
        yield Table(f"{title}: the change in targets reached on BBOB at D={MAIN_DIM}", header, lines, note)
    if (guided := (moved := by_solver(rows, "moved", names)).pop("guided", None)) is not None:
        lines = [
            [name, _trials(each, [None]), interval(lead(each, guided).difference, "+.3f")]
            + [_on(sp_ratio(each, guided, measure)) for measure in ("nfc", "batches")]
            for name, each in moved.items()
        ]
        header = ["Variant", "Trials", "Change in SR", "Evaluations over guided's", "Batches over guided's"]
        yield Table(f"{title}: the paper's problems, moved", header, lines, note)


def start_table(rows: pd.DataFrame) -> Table:
    solvers, lines = by_solver(rows, "moved", STARTED), []
    for name, trials in solvers.items():
        ratio = DASH if name == "DE" or "DE" not in solvers else _on(sp_ratio(trials, solvers["DE"]))
        lines.append([name, _trials(trials, [None]), interval(share(trials), ".3f"), ratio])
    note = (
        "The paper's DE on the moved problems, from a random start and from the guided one, which is charged."
    )
    return Table("The guided start", ["Solver", "Trials", "Mean SR", "SP over DE's"], lines, note)


def failure_table(rows: pd.DataFrame) -> Table:
    causes = rows.reindex(columns=["suite", "solver", "cause"]).dropna()
    counted = causes[causes["cause"] != INFEASIBLE].value_counts(sort=False)
    lines = [[suite, solver, str(count), cause] for (suite, solver, cause), count in counted.items()]
    return Table("Failed trials", ["Suite", "Solver", "Trials", "Cause"], lines, "They reach no target.")


def compare_tables(
    rows: pd.DataFrame | None, runtimes: pd.DataFrame | None = None, finals: pd.DataFrame | None = None
) -> list[Table]:
    """Every table that the rows have something for, the summaries first."""
    tables = [] if rows is None else _target_tables(rows, runtimes)
    if finals is not None:
        tables[1:1] = gtop_table(finals), cec_table(finals)
        tables += parts_table(finals), *median_tables(finals)
    return [table for table in tables if table.rows]


def _target_tables(rows: pd.DataFrame, runtimes: pd.DataFrame | None) -> list[Table]:
    found = arenas(rows)
    return [
        lead_table(found),
        coverage_table(found),
        failure_table(rows),
        *(paper_table(rows, suite) for suite in PAPER_SUITES),
        *(share_table(arena) for arena in found if arena.suite not in PAPER_SUITES),
        group_table(rows),
        *([] if runtimes is None else [runtime_table(runtimes)]),
        *variant_tables(rows, "batch-", "What larger batches cost", "batch-N is Guided(batch_size=N)."),
        *variant_tables(rows, "no-", "What each part is worth", "Each variant leaves one part out."),
        start_table(rows),
        *(problem_table(rows, suite) for suite in PAPER_SUITES),
    ]

"""The benchmarks' results, cut down to the rows that the comparison keeps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
import pandas as pd

from repro.benchmarking.comparison.design import SCORING
from repro.benchmarking.peers import PEERS
from repro.benchmarking.problem_sets import function_of, installed
from repro.benchmarking.results import Results
from repro.benchmarking.running import Call, run_benchmarks
from repro.experiments.trials import Plan, Row
from repro.problems import SUITES
from repro.search.box import Floats
from repro.statistics.ranking import expected_runtime

# Evaluations for each dimension, at which the targets reached are counted.
CHECKPOINTS = (2, 5, 10, 20, 35, 50, 70, 100, 150, 200, 300, 500, 700, 1000, 1400, 2000)


class Cell(NamedTuple):
    suite: str
    function: str
    dim: int
    solver: str


class _Run(NamedTuple):
    """`needed` has the evaluations to each target, and `spent` those that it is charged for one that it missed."""

    per_dim: int
    needed: Floats
    spent: int
    row: Row


def run_compare(calls: Sequence[Call], plan: Plan) -> tuple[dict[str, pd.DataFrame], Row]:
    """Rows for the trials, the expected runtimes and the contests' final values; and facts for the record."""
    peers = {PEERS[name].library for call in calls for name in call.methods if name in PEERS}
    suites = {SUITES[call.problems].library for call in calls if call.problems in SUITES}
    libraries = sorted(filter(None, peers | suites))
    if missing := [each for each in libraries if not installed(each)]:
        raise ValueError(f"the comparison needs more packages: pip install {' '.join(missing)}")
    cells: dict[Cell, dict[int, list[_Run]]] = defaultdict(lambda: defaultdict(list))
    settings: Row = {}
    finals: list[Row] = []
    for call, (rows, traces, facts) in zip(calls, run_benchmarks(calls, plan), strict=True):
        settings |= facts["methods"]
        results = Results(rows, traces, facts | {"tolerance": call.design.tolerance})
        if call.problems not in SCORING:
            finals += _finals(call, results)
            continue
        for cell, run in _runs(call, results):
            cells[cell][run.row["trial"]].append(run)
    frames = {
        "rows": [_trial(cell, runs) for cell, trials in cells.items() for runs in trials.values()],
        "runtimes": [row for cell, trials in cells.items() for row in _runtimes(cell, list(trials.values()))],
        "finals": finals,
    }
    facts = {"settings": settings, "libraries": {each: version(each) for each in libraries}}
    return {name: pd.DataFrame(rows) for name, rows in frames.items() if rows}, facts


def _finals(call: Call, results: Results) -> Iterator[Row]:
    """`value` is the error, or the best value itself where no minimum is known."""
    for (method, problem), trials in results.rows.groupby(["method", "problem"], sort=False):
        facts = results.facts["problems"][problem]
        values = results.scores[method, problem] if facts["minimum_known"] else trials["best"]
        cell = Cell(call.problems, problem, facts["dim"], method)._asdict() | {"budget": facts["budget"]}
        for row, value in zip(trials.to_dict("records"), values, strict=True):
            yield cell | {"trial": row["trial"], "seed": row["seed"], "value": value, "cause": row["cause"]}


def _runs(call: Call, results: Results) -> Iterator[tuple[Cell, _Run]]:
    functions, targets = function_of(call.problems), SCORING[call.problems].targets
    for (method, problem), trials in results.rows.groupby(["method", "problem"], sort=False):
        needed, spent = results.needed[method, problem], results.spent[method, problem]
        for place, row in enumerate(trials.to_dict("records")):
            cell = Cell(call.problems, functions[problem], row["dim"], method)
            yield cell, _Run(call.design.per_dim, needed[place, -targets:], spent[place], row)


def _serving(runs: Sequence[_Run], per_dim: int) -> _Run | None:
    """The shortest of a trial's runs that is long enough."""
    return min((run for run in runs if run.per_dim >= per_dim), key=lambda run: run.per_dim, default=None)


def _trial(cell: Cell, runs: Sequence[_Run]) -> Row:
    _, needed, _, last = max(runs, key=lambda run: run.per_dim)
    row = cell._asdict() | {name: last[name] for name in ("trial", "seed", "nfev", "batches")}
    row |= {"nfc": needed[-1], "error": float(f"{last['error']:.3g}")}
    row["cause"] = next(filter(None, (run.row["cause"] for run in [*runs][::-1])), "")
    for checkpoint in CHECKPOINTS if SCORING[cell.suite].budgets else ():
        if run := _serving(runs, checkpoint):
            row[f"at_{checkpoint}"] = int((run.needed <= checkpoint * cell.dim).sum())
    return row


def _runtimes(cell: Cell, trials: Sequence[Sequence[_Run]]) -> Iterator[Row]:
    """How many targets have an expected runtime within each budget."""
    scoring = SCORING[cell.suite]
    for budget in scoring.budgets if scoring.targets > 1 else ():
        if runs := [run for each in trials if (run := _serving(each, budget))]:
            spent, by_target = [run.spent for run in runs], np.transpose([run.needed for run in runs])
            reached = sum(expected_runtime(needed, spent) <= budget * cell.dim for needed in by_target)
            yield cell._asdict() | {"budget": budget, "trials": len(runs), "reached": reached}

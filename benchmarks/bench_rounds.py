"""How much sooner workers bring the guided search to BBOB's targets: counted in rounds, and once by the clock."""

import time
from functools import partial

import numpy as np
from objectives import keep_busy

import repro
from repro.benchmarking.running import targets
from repro.experiments.tables import Table, interval
from repro.problems import SUITES
from repro.statistics.intervals import mean

DIM, INSTANCES, SERIAL_BUDGET = 10, 15, 5_000
CASES = [(1, 2), (1, 16), (16, 16)]  # batch sizes, and workers
TIMED, TIMED_BUDGET, DURATION = ("f8", "f10", "f15"), 1_000, 0.01


def batches_of(function, instance, batch_size):
    task, heard = SUITES["bbob"].make(function, DIM, instance), []

    def fun(points):
        heard.append(task(points))
        return heard[-1]

    budget = SERIAL_BUDGET * min(batch_size, 2)  # large batches need more evaluations
    options = {"target": task.minimum + 1e-8, "seed": instance, "batch": True, "progress": False}
    repro.minimize(fun, task.box, repro.Guided(batch_size), max_evals=budget, **options)
    return [values - task.minimum for values in heard]


def rounds_to_targets(batches, workers):
    """NaN for a target that was not reached."""
    rounds = [
        batch[first : first + workers].min() for batch in batches for first in range(0, len(batch), workers)
    ]
    places = np.searchsorted(-np.minimum.accumulate(rounds), -targets(1e-8))
    return np.where(places < len(rounds), places + 1, np.nan)


def simulated():
    logs = {case: np.empty((INSTANCES, 24, 51)) for case in CASES}
    for instance in range(INSTANCES):
        for place, function in enumerate(SUITES["bbob"].functions):
            runs = {size: batches_of(function, instance + 1, size) for size in dict(CASES)}
            serial = rounds_to_targets(runs[1], 1)
            for size, workers in CASES:
                logs[size, workers][instance, place] = np.log(serial / rounds_to_targets(runs[size], workers))
    for (size, workers), each in logs.items():
        gain = np.exp(mean(np.nanmean(each, axis=(1, 2))))
        yield [f"Guided(batch_size={size})", str(workers), "rounds", interval(gain, ".2f")]


def slowly(function, x):
    keep_busy(DURATION)
    return SUITES["bbob"].make(function, DIM, 1).at(x)


def seconds(function, workers):
    """From the first batch's end, by when the workers have started, to the last one's."""
    ends = []
    options = {"max_evals": TIMED_BUDGET, "seed": 1, "workers": workers, "progress": False}
    stamp = lambda _: ends.append(time.perf_counter())  # noqa: E731
    repro.minimize(partial(slowly, function), [(-5, 5)] * DIM, callback=stamp, **options)
    return ends[-1] - ends[0]


def tables():
    rows = list(simulated())
    serial, two = np.sum([[seconds(function, workers) for workers in (1, 2)] for function in TIMED], axis=0)
    rows.insert(1, ["Guided(batch_size=1)", "2", "the clock", f"{serial / two:.2f}"])
    note = (
        f"Against the default on one worker, on BBOB at D={DIM}. A round is one evaluation on each worker. Rounds are "
        f"a geometric mean over the targets that both reach, the default within {SERIAL_BUDGET:,} evaluations, on "
        f"{INSTANCES} instances, with a 95% interval. The clock times {TIMED_BUDGET:,} evaluations of "
        f"{1000 * DURATION:.0f} ms on each of {', '.join(TIMED)}, once the workers have started."
    )
    header = ["Method", "Workers", "Counted by", "Times as fast"]
    return [Table("The guided search's time to the same targets", header, rows, note)]

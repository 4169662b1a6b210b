"""What workers gain and a checkpoint costs, with an objective that keeps a core busy for 10 ms."""

import tempfile
from functools import partial
from pathlib import Path

from objectives import keep_busy
from timing import best_seconds, times

import repro
from repro.experiments.tables import Table

EVALUATIONS, STORED = 1500, 10**6


def ten_milliseconds(x):
    keep_busy(0.01)
    return float(x @ x)


def run(method, workers, stored):
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "run.ckpt") if stored else None
        repro.minimize(
            ten_milliseconds, [(-5, 10)] * 10, method, max_evals=EVALUATIONS, seed=1, workers=workers,
            checkpoint=checkpoint, progress=False,
        )  # fmt: skip


def resuming():
    rows = []
    for name in ("de", "guided"):
        with tempfile.TemporaryDirectory() as folder:
            options = {
                "max_evals": STORED,
                "seed": 1,
                "checkpoint": Path(folder, "run.ckpt"),
                "progress": False,
            }
            call = partial(repro.minimize, lambda x: float(abs(x - 1).sum()), [(-5, 6)] * 10, name, **options)
            took = best_seconds({"store": call, "resume": call}, rounds=1)
        rows.append([name, f"{took['store']:.1f}", f"{took['resume']:.1f}"])
    note = "At D=10, with an objective of a few microseconds. Resuming replays the method, at its own cost."
    return Table(
        f"A checkpoint of {STORED:,} evaluations", ["Method", "The run, s", "Resuming, s"], rows, note
    )


def tables():
    rows = []
    methods = {"DE": repro.DE(), "guided": repro.Guided()}
    for name, method in methods.items():
        repro.minimize(sum, [(-5, 10)] * 10, method, max_evals=EVALUATIONS, seed=1)
        cases = {"serial": (1, False), "two": (2, False), "stored": (1, True)}
        took = best_seconds(
            {case: partial(run, method, *options) for case, options in cases.items()}, rounds=1
        )
        cost = took["stored"] / took["serial"] - 1
        rows.append([name, f"{took['serial']:.2f}", times(took["serial"] / took["two"]), f"{cost:.1%}"])
    header = ["Method", "Serial, s", "Two workers are faster by", "A checkpoint costs"]
    note = f"{EVALUATIONS:,} evaluations of 10 ms at D=10. Starting the workers is included."
    return [Table("Workers and checkpoints", header, rows, note), resuming()]

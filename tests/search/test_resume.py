"""Resuming when the method, the processor or the objective is not what it was."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import repro
from repro.methods.catalogue import METHODS
from repro.search.journal import Checkpoint
from repro.search.method import Context

BOX = [(-3.0, 5.0)] * 2
RELEASED = Path(__file__).parents[1] / "fixtures/checkpoints-0.1.0"


def valley(x):
    a, b = x.tolist()
    return np.nan if a > 4 else 100 * (b - a * a) * (b - a * a) + (1 - a) * (1 - a)


@dataclass(frozen=True)
class Released:
    """A method whose points, after some batches, depend on a release that its name does not show."""

    method: object
    release: int = field(repr=False)
    agrees_for: int = field(default=1, repr=False)

    def search(self, context, start):
        steps, values = self.method.search(context, start), None
        for batch in range(10**9):
            points = steps.send(values)
            points *= 1 - 1e-15 * self.release * (batch >= self.agrees_for)
            values = yield points


def run(path, method, budget, fun=valley, **options):
    calls = []
    options |= {"max_evals": budget, "seed": 1, "checkpoint": path}
    return repro.minimize(lambda x: calls.append(x) or fun(x), BOX, method, **options), np.array(calls)


@pytest.mark.parametrize("name", METHODS)
@settings(max_examples=8)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 260)), min_size=2, max_size=5), st.integers(0, 3))
def test_a_checkpoint_carries_on_through_any_releases(tmp_path_factory, name, legs, agrees_for):
    path, before = tmp_path_factory.mktemp("run") / "run", Checkpoint(np.empty((0, 2)), [], {})
    for release, more in legs:
        method, budget = Released(METHODS[name], release, agrees_for), len(before.values) + more
        result, calls = run(path, method, budget)
        after = repro.read_checkpoint(path)
        assert result.nfev == len(after.values) == budget
        assert len(calls) == more + bool(len(before.values))
        assert np.array_equal(after.points[: len(before.points)], before.points)
        assert result.fun == np.nanmin([np.inf, *after.values])
        assert ("started warm" in result.message) == result.warm_start
        again, calls = run(path, method, budget)
        assert (len(calls), again.message) == (1, result.message)
        assert np.array_equal(again.history, result.history)
        before = after


@pytest.mark.parametrize("name", METHODS)
def test_a_warm_run_pays_for_no_stored_point_and_is_itself_replayed(tmp_path, name):
    run(tmp_path / "whole", Released(METHODS[name], 0), 500)
    old = repro.read_checkpoint(shutil.copy(tmp_path / "whole", tmp_path / "pieces"))
    whole, calls = run(tmp_path / "whole", Released(METHODS[name], 1), 1500)
    assert whole.warm_start
    assert not {x.tobytes() for x in calls[1:]} & {x.tobytes() for x in old.points}
    pieces = [
        run(tmp_path / "pieces", Released(METHODS[name], 1), budget)[1][1:] for budget in (533, 900, 1500)
    ]
    assert np.array_equal(np.vstack(pieces), calls[1:])


@pytest.mark.parametrize("name", ["guided", "de", "ga", "pso"])
def test_a_warm_start_uses_what_was_learned(tmp_path, name):
    first, _ = run(tmp_path / "run", Released(METHODS[name], 0), 4000, lambda x: abs(x - 1).sum())
    _, calls = run(tmp_path / "run", Released(METHODS[name], 1), 4020, lambda x: abs(x - 1).sum())
    assert np.median(abs(calls[1:] - first.x).min(axis=1)) < 0.2


def test_smart_sampling_has_its_regions_when_nothing_new_is_evaluated(tmp_path, monkeypatch):
    options = {"max_evals": 400, "seed": 1, "checkpoint": tmp_path / "run"}
    first = repro.smart_sampling(valley, BOX, **options)
    monkeypatch.setattr(Context, "__post_init__", lambda self: setattr(self, "rng", np.random.default_rng(5)))
    second = repro.smart_sampling(valley, BOX, **options)
    assert (second.regions[0].values[0], second.nfev, "warm" in second.reason) == (first.values[0], 400, True)


def test_a_method_that_takes_no_start_and_knows_no_new_point_still_ends(tmp_path):
    @dataclass(frozen=True)
    class Corners:
        order: int = field(repr=False)

        def search(self, context, start):
            assert start is None
            while True:
                yield np.array([context.box.lower, context.box.upper][:: self.order])

    run(tmp_path / "run", Corners(1), 4)
    result, calls = run(tmp_path / "run", Corners(-1), 99)
    assert (result.status, result.nfev, len(calls), result.x.tolist()) == ("finished", 4, 1, [-3, -3])


@pytest.mark.parametrize(
    "name", [path.stem for path in sorted(RELEASED.glob("*.sqlite")) if path.stem != "deoptim"]
)
def test_the_first_releases_checkpoints_open_whole_and_carry_on(tmp_path, name):
    path = shutil.copy(RELEASED / f"{name}.sqlite", tmp_path)
    points, values = repro.read_checkpoint(path)
    assert np.array_equal(values, [valley(x) for x in points], equal_nan=True)
    method, _, init = name.replace("doubled", "de").partition("-from-")
    result, calls = run(path, method, 400, init=init or None)
    assert (len(points), len(calls), result.nfev) == (260, 141, 400)
    assert result.fun == valley(result.x) <= np.nanmin(values)
    # The GA takes powers, whose last bit NumPy rounds otherwise with AVX-512. It then starts warm.
    if "guided" not in name and not (name == "ga" and result.warm_start):
        assert np.array_equal(result.history, run(None, method, 400, init=init or None)[0].history)


def test_the_first_releases_deoptim_checkpoint_carries_on(tmp_path):
    def solve(**options):
        fn = lambda x: 1e9 if x[0] > 4 else valley(x)  # noqa: E731
        return repro.deoptim(fn, [-3, -3], [5, 5], seed=1, itermax=20, trace=False, **options)

    resumed = solve(checkpoint=shutil.copy(RELEASED / "deoptim.sqlite", tmp_path))
    assert (resumed.fun, resumed.nfev, resumed.warm_start) == (solve().fun, 420, False)


def bowl(x):
    return float(((x - 1) ** 2).sum())


NOISES = {
    "none": lambda rng, value: value,
    "threads": lambda rng, value: value * (1 + 1e-13 * rng.normal()),
    "normal": lambda rng, value: value + rng.normal(),
    "heavy": lambda rng, value: value + rng.standard_cauchy(),
    "factor": lambda rng, value: value * rng.lognormal(0, 2),
    "counts": lambda rng, value: rng.binomial(20, 0.1 + 0.8 * value / 32) / 20,
    "failures": lambda rng, value: value if rng.random() < 0.7 else np.nan,
}


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_a_noisy_objective_resumes(tmp_path, noise):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        for budget in (200, 210):
            result, _ = run(
                tmp_path / str(seed), repro.DE(10), budget, lambda x, rng=rng: noise(rng, bowl(x))
            )
        assert result.nfev == 210


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda x: bowl(x) + 1, lambda x: (bowl(x) + 1) * (1 + 3e-8)),
        (lambda x: (bowl(x) + 20) - 20, lambda x: (bowl(x) + 20) - 20 + 3.6e-15),
    ],
)
def test_an_objective_that_rounds_otherwise_resumes(tmp_path, old, new):
    run(tmp_path / "run", "guided", 100, old)
    assert run(tmp_path / "run", "guided", 110, new)[0].nfev == 110


@pytest.mark.parametrize(
    ("old", "new", "most_calls"),
    [
        (bowl, lambda x: bowl(x + 0.01), 2),
        (bowl, lambda x: bowl(x) + 1e-9, 2),
        (lambda x: bowl(x) + 1e9, lambda x: bowl(x + 1) + 1e9, 2),
        (lambda x: bowl(x) * 1e-30, lambda x: bowl(x + 1) * 1e-30, 2),
        (lambda x: 1e300 if x[0] > 1.2 else bowl(x), lambda x: 1e300 if x[0] > 1.2 else bowl(x + 0.1), 2),
        (lambda x: np.nan, bowl, 2),
        (lambda x: np.inf, bowl, 2),
        (bowl, lambda x: np.nan, 8),
        (lambda x: round(bowl(x)), lambda x: round(bowl(x + 1)), 30),
        (bowl, lambda x, rng=np.random.default_rng(0): bowl(x + 1) + 1e-4 * rng.normal(), 16),  # noqa: B008
    ],
)
def test_a_changed_objective_is_refused_with_the_file_untouched(tmp_path, old, new, most_calls):
    run(path := tmp_path / "run", "guided", 100, old)
    before, calls = path.read_bytes(), []
    with pytest.raises(repro.CheckpointError, match="another objective") as caught:
        run(path, "guided", 100, lambda x: calls.append(x) or new(x))
    assert len(calls) <= most_calls
    assert not hasattr(caught.value, "result")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])

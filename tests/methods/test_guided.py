import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear
from threadpoolctl import ThreadpoolController

import repro
from repro.methods.guided import MAX_DIM, MOVES, GuidedStart, GuidedWith
from repro.methods.guided.move import POLISH, Move
from repro.methods.guided.trail import best_of
from repro.search.box import Box
from repro.search.method import Context

pytestmark = pytest.mark.filterwarnings("error")

DIM = 6
BOX = [(-5, 5)] * DIM
OPTIMUM = np.random.default_rng(0).uniform(-4, 4, DIM)
TURN = np.linalg.qr(np.random.default_rng(1).normal(size=(DIM, DIM)))[0]


def sphere(z):
    return (z**2).sum(axis=1)


def valley(z):
    return sphere(z @ TURN * np.geomspace(1, 1e3, DIM))


def rosenbrock(z):
    return (100 * (z[:, 1:] + 1 - (z[:, :-1] + 1) ** 2) ** 2 + z[:, :-1] ** 2).sum(axis=1)


def rastrigin(z):
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


def solve(fun, budget, target=1e-8, method="guided", **options):
    return repro.minimize(
        lambda x: fun(x - OPTIMUM),
        BOX,
        method,
        max_evals=budget,
        target=target,
        seed=1,
        batch=True,
        **options,
    )


def batches(box, fun, evaluations, seed=0, batch_size=1):
    steps = repro.Guided(batch_size).search(Context(Box.from_bounds(box), seed), None)
    points = next(steps)
    while evaluations > 0:
        yield points
        evaluations -= len(points)
        points = steps.send(fun(points))


@pytest.mark.parametrize(
    ("fun", "budget"),
    [
        pytest.param(lambda z: sphere(z * np.geomspace(1, 1e3, DIM)), 2 * DIM + 5, id="diagonal model"),
        pytest.param(valley, 500, id="full model"),
        pytest.param(rosenbrock, 3_000, id="curved valley"),
        pytest.param(rastrigin, 1_500, id="separable ripples"),
        pytest.param(lambda z: sphere(np.round(3 * z @ TURN)), 2_000, id="terraces"),
        pytest.param(lambda z: abs(z @ TURN).max(axis=1), 8_000, id="kinks"),
        pytest.param(lambda z: np.minimum(sphere(z), 9), 8_000, id="a pit in a plateau"),
    ],
)
def test_each_kind_of_landscape_is_solved_quickly(fun, budget):
    assert solve(fun, budget).success


@settings(max_examples=10)
@given(
    st.lists(st.tuples(st.floats(1, 1e3) | st.floats(-1e3, -2), st.floats(-6, 6)), min_size=1, max_size=4),
    st.integers(0, 99),
)
def test_neither_the_origin_nor_the_units_matter(changes, seed):
    """Told the same values in boxes that span no decades, it proposes the same points in each box's own terms."""
    origin, unit = np.array(changes).T
    unit = 10**unit
    box = np.column_stack([origin, origin + 1]) * unit[:, None]
    heard = []

    def landscape(points):
        heard.append(rastrigin(7 * np.cumsum(points - 1.3, axis=1)))
        return heard[-1].copy()

    plain = np.vstack(list(batches([(1, 2)] * len(box), landscape, 1_500, seed)))
    changed = np.vstack(list(batches(box, lambda _: heard.pop(0), 1_500, seed)))
    np.testing.assert_allclose(changed / unit - origin, plain - 1, rtol=0, atol=1e-11)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e-280, 0), (1e299, 0), (1, 1e6), (1, -1e6)])
def test_the_size_of_the_values_does_not_matter(scale, offset):
    assert solve(lambda z: valley(z) * scale + offset, 600, target=1e-7 * scale + offset).success


def test_an_optimum_on_the_boundary_is_found_exactly_there():
    matrix, outside = (TURN * np.geomspace(1, 30, DIM)).T, 3 * OPTIMUM
    truth = lsq_linear(matrix, matrix @ outside, (-5, 5), method="bvls")
    result = solve(lambda z: sphere((z + OPTIMUM - outside) @ matrix.T), 500, 2 * truth.cost + 1e-9)
    on_a_bound = truth.active_mask != 0
    assert result.success
    assert on_a_bound.sum() >= 2
    assert np.array_equal(result.x[on_a_bound], 5 * truth.active_mask[on_a_bound])


def test_a_corner_is_reached_although_the_width_is_rounded():
    result = repro.minimize(lambda x: -x.sum(), [(-1e3, 0.1), (0.2, 0.9)], max_evals=50, seed=0)
    assert result.x.tolist() == [0.1, 0.9]


@pytest.mark.parametrize("wall", [np.inf, np.nan, 1e300])
def test_an_optimum_against_a_wall_of_failures(wall):
    def fun(z):
        return np.where(z @ TURN[0] < 0, wall, sphere(z) + z @ TURN[0])

    assert solve(fun, 10_000, 1e-6).success


def test_a_small_region_without_failures_is_found():
    assert solve(lambda z: np.where(sphere(z) > 9, np.inf, valley(z)), 5_000).success


def test_evaluations_that_fail_at_random_do_not_stop_a_descent():
    rng = np.random.default_rng(0)
    assert solve(lambda z: np.where(rng.random(len(z)) < 0.1, np.nan, valley(z)), 1_000).success


def test_slight_noise_does_not_stop_a_descent():
    rng = np.random.default_rng(0)
    assert solve(lambda z: valley(z) + 1e-6 * rng.normal(size=len(z)), 800, 1e-4).success


def test_heavy_noise_still_ends_near_the_optimum():
    rng = np.random.default_rng(0)
    result = solve(lambda z: sphere(z) + rng.normal(size=len(z)), 5_000, None)
    assert abs(result.x - OPTIMUM).max() < 0.7


@pytest.mark.parametrize("value", [0.0, 1e300, np.inf])
@pytest.mark.parametrize(("method", "init"), [("guided", None), ("de", "guided")])
def test_a_constant_objective_ends_without_a_budget(value, method, init):
    result = repro.minimize(lambda x: np.full(len(x), value), [(0, 1)], method, init=init, seed=0, batch=True)
    assert (result.status, result.fun) == ("flat" if value < np.inf else "no_value", value)


@settings(max_examples=15)
@given(
    st.lists(st.floats(allow_nan=False, min_value=-1.7e308), min_size=1), st.integers(1, 3), st.integers(1, 9)
)
def test_no_values_lead_outside_the_box_or_to_a_ragged_batch(values, dim, batch_size):
    rng = np.random.default_rng(0)
    box = [(2, 3)] * dim + [(7, 7)]
    for points in batches(box, lambda x: rng.choice(values, len(x)), 1_000, batch_size=batch_size):
        assert len(points) % batch_size == 0
        assert points.flags.c_contiguous
        assert Box.from_bounds(box).contains(points).all()


def test_pinned_coordinates_cost_nothing():
    free = np.vstack(list(batches(BOX, rastrigin, 500)))
    padded = np.vstack(list(batches([(9, 9), *BOX], lambda x: rastrigin(x[:, 1:]), 500)))
    assert np.array_equal(padded[:, 1:], free)
    result = repro.minimize(np.sum, [(1, 1), (2, 2)])
    assert (result.fun, result.nfev, result.success) == (3, 1, True)


def test_larger_batches_take_fewer_rounds():
    narrow, wide = (solve(rastrigin, 20_000, method=repro.Guided(size)) for size in (1, 16))
    assert wide.success
    assert wide.nit < narrow.nit / 2


def test_a_given_point_in_a_narrow_kinked_basin_is_refined():
    def fun(z):
        return np.minimum(1 + sphere(z + OPTIMUM), 3 * abs(z @ TURN).max(axis=1))

    assert solve(fun, 15_000, 1e-7, init=OPTIMUM + 0.05).success


def test_the_budget_goes_to_restarts_only_where_they_pay():
    centres = np.random.default_rng(0).uniform(-4, 4, (30, DIM))

    def scattered_pits(z):
        return (((z + OPTIMUM)[:, None] - centres) ** 2).sum(axis=2).min(axis=1)

    def restart_share(fun):
        return solve(fun, 15_000, None).details["proposed"]["restarts"] / 15_000

    assert restart_share(scattered_pits) > 0.25 > restart_share(lambda z: rastrigin(z @ TURN))


@pytest.mark.parametrize("size", [1, 5, 100])
def test_the_start_returns_evaluated_points_with_the_best_among_them(size):
    steps, seen = GuidedStart()(Context(Box.from_bounds(BOX), 0), size), []
    try:
        while True:
            seen.append(rastrigin(steps.send(seen[-1].copy() if seen else None) - OPTIMUM))
    except StopIteration as finish:
        points, values = finish.value
    assert len(np.unique(points, axis=0)) == size
    assert np.array_equal(values, rastrigin(points - OPTIMUM))
    assert values.min() == np.concatenate(seen).min()


def test_a_thousand_coordinates():
    optimum = np.linspace(-4, 4, 1000)
    result = repro.minimize(
        lambda x: sphere(x - optimum), [(-5, 5)] * 1000, max_evals=2_100, target=1e-8, seed=0, batch=True
    )
    assert result.success


@pytest.mark.parametrize(
    ("dim", "options", "cause"),
    [
        (MAX_DIM + 1, {}, "at most 2,000 free coordinates"),
        (MAX_DIM + 1, {"method": "de", "init": "guided"}, "at most 2,000 free coordinates"),
        (10, {"method": repro.Guided(10**9)}, "past the limit"),
    ],
)
def test_a_size_past_the_limit_is_refused_before_any_evaluation(dim, options, cause):
    with pytest.raises(ValueError, match=cause):
        repro.minimize(lambda _: pytest.fail("evaluated"), [(0, 1)] * dim, **options)


@pytest.mark.parametrize("size", [0, 1.5, "4", None])
def test_the_batch_size_is_checked(size):
    with pytest.raises(ValueError, match="batch_size"):
        repro.Guided(size)


def test_memory_does_not_pile_up():
    run = batches([(-5, 5)] * 2, lambda x: sphere(x - 1), 10**9, batch_size=8)
    for _ in range(300):
        next(run)
    tracemalloc.start()
    for _ in range(2_000):
        next(run)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 300_000


def test_the_reprs_that_checkpoints_hold():
    assert (repr(repro.Guided()), repr(GuidedStart())) == ("Guided(batch_size=1)", "GuidedStart()")
    names = {repr(without(move.name)) for move in MOVES}
    assert len(names) == len(MOVES)
    assert not any("0x" in name for name in names)


def without(name):
    return GuidedWith(moves=[move for move in MOVES if move.name != name])


@pytest.mark.parametrize("name", [move.name for move in MOVES])
def test_an_ablation_is_a_shorter_list(name):
    whole, ablated = (
        solve(lambda z: rastrigin(z @ TURN), 40_000, None, method).details["proposed"]
        for method in (repro.Guided(), without(name))
    )
    assert set(whole) == {"opening", *(move.name for move in MOVES if move.share)}
    assert set(ablated) == set(whole) - {name}
    assert ablated != whole


def test_a_new_move_gets_turns_and_the_help_of_the_others():
    class Hint(Move):
        name, share = "hint", 0.1

        def turn(self):
            points = (OPTIMUM[None] + 5.001) / 10
            yield from self.ask(POLISH, best_of(points, (yield points)))
            return False

    def needle(z):
        return np.minimum(1e3 * sphere(z), 1 + 1e-3 * sphere(z - 1))

    assert not solve(needle, 4_000).success
    assert solve(needle, 4_000, method=GuidedWith(moves=(*MOVES, Hint))).success
    assert not solve(needle, 4_000, method=GuidedWith(moves=(Hint,))).success


def test_a_list_in_which_no_move_takes_turns_is_refused():
    with pytest.raises(ValueError, match="takes turns"):
        GuidedWith(moves=[move for move in MOVES if not move.share])


BLAS = ThreadpoolController().select(user_api="blas")


def rough_run(dim, batch_size=64, evaluations=30_000, noise=0):
    """The points proposed, and the thread counts that the objective met."""
    rng, points, threads = np.random.default_rng(0), [], set()

    def fun(x):
        points.append(x.copy())
        threads.update(each.num_threads for each in BLAS.lib_controllers)
        return np.floor(abs(np.cumsum(x - 0.3, axis=1)).max(axis=1)) + noise * rng.random(len(x))

    method = GuidedWith(batch_size, without("axes").moves)
    result = repro.minimize(fun, [(-1, 1)] * dim, method, max_evals=evaluations, seed=0, batch=True)
    assert ("averaging" if noise else "resampling") in result.details["proposed"]
    return np.vstack(points), threads


# At D=31 the matrices are the largest that are left without a limit.
@pytest.mark.parametrize("run", [(150, 64, 60_000), (31, 1, 10_000), (30, 1_000, 400_000), (20, 1, 8_000, 1)])
def test_the_points_do_not_depend_on_the_blas_thread_count(run):
    with BLAS.limit(limits=1):
        expected, _ = rough_run(*run)
    with BLAS.limit(limits=2):
        points, threads = rough_run(*run)
    assert np.array_equal(points, expected)
    assert threads == {2}


def test_runs_in_several_threads_disturb_neither_each_other_nor_the_thread_count():
    before, (expected, _) = BLAS.info(), rough_run(150)
    with ThreadPoolExecutor(3) as pool:
        assert all(np.array_equal(points, expected) for points, _ in pool.map(rough_run, [150] * 3))
    assert BLAS.info() == before

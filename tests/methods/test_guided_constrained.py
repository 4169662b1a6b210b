import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, NonlinearConstraint, linprog

import repro
from repro.methods.guided import Guided
from repro.methods.guided.constrained import MOVES
from repro.methods.guided.constrained.model import shortest
from repro.methods.guided.schedule import Schedule
from repro.methods.guided.trail import Trail
from repro.search.feasibility import Feasibility

pytestmark = pytest.mark.filterwarnings("error")


def solve(fun, bounds, constraints, evals, seed=0, batch_size=1, **options):
    method = Guided(batch_size)
    return repro.minimize(fun, bounds, method, constraints=constraints, max_evals=evals, seed=seed, **options)


def at_most(fun, limit, **options):
    return NonlinearConstraint(fun, -np.inf, limit, **options)


def square(x):
    return x @ x


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 6), st.sampled_from([1, 3, 12, 400]))
def test_the_shortest_step_meets_the_conditions_for_a_minimum(seed, dim, count):
    rng = np.random.default_rng(seed)
    normals = rng.normal(size=(count, dim))
    room = normals @ rng.normal(size=dim) + rng.random(count)
    z, multipliers, cost = shortest(normals, room, np.zeros(count))
    slack = room - normals @ z
    assert slack.min() > -1e-9
    assert multipliers.min() >= 0
    assert abs(slack @ multipliers) < 1e-8
    assert z == pytest.approx(-multipliers @ normals)
    assert cost == pytest.approx(z @ z)


def test_rows_that_contradict_each_other_have_no_step_unless_they_are_soft():
    normals, room = np.array([[1.0], [-1.0]]), np.array([1.0, -3.0])
    assert shortest(normals, room, np.zeros(2)) is None
    assert shortest(normals, room, np.full(2, 1e-3)).step == pytest.approx([2.0], rel=1e-5)


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("exact", [False, True])
def test_a_curved_constraint_in_any_unit(scale, exact):
    ball = NonlinearConstraint(lambda x: scale * square(x), scale if exact else -np.inf, scale)
    result = solve(lambda x: x.sum() / scale, [(-2, 3)] * 5, ball, 400)
    assert result.fun * scale == pytest.approx(-(5**0.5), rel=1e-8 if exact else 1e-12)
    assert result.maxcv <= (1e-8 * scale if exact else 0)


@pytest.mark.parametrize("dim", [10, 50])
def test_the_nearest_point_of_a_simplex(dim):
    aim = np.random.default_rng(dim).normal(size=dim) * 3 / dim
    level = ((np.sort(aim)[::-1].cumsum() - 1) / np.arange(1, dim + 1)).max()
    result = solve(lambda x: square(x - aim), [(0, 1)] * dim, LinearConstraint(np.ones(dim), 1, 1), 40 * dim)
    assert result.x == pytest.approx(np.maximum(aim - level, 0), abs=1e-5)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([3, 20, 300]))
def test_linear_programmes_with_repeated_rows_in_mixed_units_end_on_their_vertex(seed, count):
    rng = np.random.default_rng(seed)
    costs, matrix = rng.normal(size=5), np.tile(rng.normal(size=(count, 5)), (2, 1))
    units = 10.0 ** rng.choice([-9, 0, 9], len(matrix))
    result = solve(costs.dot, [(-2, 3)] * 5, LinearConstraint(matrix * units[:, None], ub=units), 150, seed)
    assert result.maxcv == 0
    assert result.fun == pytest.approx(
        linprog(costs, matrix, np.ones(len(matrix)), bounds=(-2, 3)).fun, rel=1e-10
    )


def test_an_equality_that_is_stated_three_times():
    result = solve(
        square, [(-2, 3)] * 5, LinearConstraint(np.outer([1, 1, 2], np.ones(5)), [1, 1, 2], [1, 1, 2]), 100
    )
    assert result.x == pytest.approx(np.full(5, 0.2), abs=1e-6)


def test_where_nothing_is_feasible_it_finds_the_least_violation():
    constraints = [
        at_most(lambda x: square(x) / 10, 0.1),
        LinearConstraint([[-1] * 4, [3, 0, 0, 0]], ub=[-6, 3]),
    ]
    result = solve(lambda x: x[0], [(-2, 3)] * 4, constraints, 250)
    assert not result.success
    assert result.x == pytest.approx([1, 5 / 3, 5 / 3, 5 / 3], abs=1e-4)


@pytest.mark.parametrize("kept", [False, True])
def test_an_objective_that_exists_only_on_the_feasible_set(kept):
    def fun(x):
        inside = square(x) <= 1 and x[0] - x[1] <= -1
        assert inside or not kept
        return -x.sum() if inside else np.nan

    constraints = at_most(lambda x: [square(x), x[0] - x[1]], [1, -1], keep_feasible=kept)
    result = solve(fun, [(-2, 3)] * 4, constraints, 400)
    assert result.fun == pytest.approx(-(2**0.5), rel=1e-9)


def test_an_objective_that_fails_on_the_faces_of_the_box():
    energy = np.arange(6.0)
    result = solve(
        lambda p: p @ (energy + np.log(p)) if p.all() else np.nan,
        [(0, 10)] * 6,
        LinearConstraint(np.ones(6), 1, 1),
        400,
    )
    assert result.x == pytest.approx(np.exp(-energy) / np.exp(-energy).sum(), abs=1e-5)


def test_a_minimum_at_the_edge_of_a_tariff():
    def cost(x):
        return square(x - 2) + 10 * (x[0] > 0.7)

    result = solve(cost, [(-2, 3)] * 4, LinearConstraint(np.ones(4), ub=4), 500)
    assert result.fun == pytest.approx(1.3**2 + 3 * 0.9**2, rel=1e-10)


def test_a_kinked_objective_is_left_to_the_evolution():
    problem = (
        lambda x: np.abs(x - [1, 1.5, 2, 2.5]).max(),
        [(-2, 3)] * 4,
        LinearConstraint(np.ones(4), 5, 5),
        3500,
    )
    assert solve(*problem).fun == pytest.approx(0.5, abs=1e-6)


def test_hops_reach_a_basin_that_restarts_miss():
    def lowest(moves):
        trail = Trail(12, np.random.default_rng(0), 1, Feasibility(np.array([False]), np.zeros(1)))
        steps, values = Schedule(trail, moves).run(), None
        while trail.count < 3000:
            with np.errstate(all="ignore"):
                points = steps.send(values)
            x = 3 * points - 1.5
            wells = 10 * np.sin(np.pi * x) ** 2 + (x - 1) ** 2 / 10
            values = trail.record(points, np.column_stack([wells.sum(axis=1), x.sum(axis=1) - 11]))
        return trail.best.value

    assert lowest(MOVES) == pytest.approx(0.1, abs=2e-3)
    assert lowest([move for move in MOVES if move.name != "hops"]) > 0.15


@pytest.mark.parametrize("batch_size", [1, 8])
def test_the_pressure_vessel(batch_size):
    def cost(x):
        shell, head, radius, length = x / [16, 16, 1, 1]
        return (
            0.6224 * shell * radius * length
            + 1.7781 * head * radius**2
            + shell**2 * (3.1661 * length + 19.84 * radius)
        )

    constraints = [
        LinearConstraint([[-1 / 16, 0, 0.0193, 0], [0, -1 / 16, 0.00954, 0]], ub=0),
        NonlinearConstraint(lambda x: np.pi * x[2] ** 2 * (x[3] + 4 / 3 * x[2]), 1_296_000, np.inf),
    ]
    bounds = [(1, 99), (1, 99), (10, 200), (10, 200)]
    first, again = (
        solve(
            cost,
            bounds,
            constraints,
            300 * min(batch_size, 3),
            batch_size=batch_size,
            integrality=[1, 1, 0, 0],
        )
        for _ in range(2)
    )
    assert first.fun == pytest.approx(6059.714335, abs=1e-5)
    assert first.maxcv == 0
    assert np.array_equal(first.x, again.x)


def test_a_knapsack():
    rng = np.random.default_rng(0)
    weights = rng.integers(5, 60, 14)
    worth, room = weights + rng.integers(0, 25, 14), weights.sum() // 2
    packings = np.array(list(itertools.product([0, 1], repeat=14)))
    result = solve(
        lambda x: -worth @ x, [(0, 1)] * 14, LinearConstraint(weights, ub=room), 1500, integrality=True
    )
    assert -result.fun == (packings @ worth)[packings @ weights <= room].max()

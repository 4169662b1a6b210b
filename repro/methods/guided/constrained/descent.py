"""Descents under constraints: to the bottom of a basin, or where nothing is feasible, to the least violation."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from repro.methods.guided.constrained.sqp import Sqp
from repro.methods.guided.constrained.terrain import Terrain
from repro.methods.guided.move import Descend, Move
from repro.methods.guided.trail import FAR, Sample, Trail
from repro.search.box import Floats
from repro.search.feasibility import INFEASIBLE
from repro.search.method import Steps

GIVE_UP = 30  # a descent ends when its gap to the best value is this many times its last steps' gain
STALLED = 0.05  # three restoring steps that together remove less than this share of the violation
CHASE = 12  # steps in which a descent must beat a rival minimum
CROSSINGS = 8  # times that a search for the least violation may change which constraints it gives up


class Descent(Move):
    name = "descent"

    def answer(self, request: object, here: Sample) -> Steps[Sample]:
        if not isinstance(request, Descend):
            return here
        terrain = Terrain(self.trail)
        yield from descend(Sqp(terrain, (yield from terrain.site(here)), request.radius), request.max_steps)
        here = terrain.best if terrain.best.value < here.value else here
        # Ranks that differ by a hundredth stand for violations that differ about twofold.
        if INFEASIBLE <= self.trail.best.value <= here.value < 1.01 * self.trail.best.value:
            here = yield from _least_violation(self.trail, here, request.max_steps)
        return here


def descend(sqp: Sqp, max_steps: float = np.inf, rival: Sample | None = None) -> Steps[None]:
    """Take steps until they fail, stall outside the constraints, or settle far above the best value known.

    With a `rival` minimum, also stop on reaching it, on settling clearly below it, or on taking long to beat it.
    """
    trail = sqp.terrain.trail
    gains, restored = deque([np.inf], maxlen=3), deque([np.inf], maxlen=3)
    while not sqp.done and sqp.steps < min(max_steps, 100 + 10 * trail.dim):
        yield from sqp.step()
        gains.append(np.inf if sqp.restoring else sqp.gain)
        restored.append(sqp.gain if sqp.restoring else np.inf)
        if sum(restored) < STALLED or GIVE_UP * sum(gains) < sqp.merit(sqp.here) - trail.best.value:
            break
        if rival and rival.value < INFEASIBLE:
            lead = rival.value - sqp.merit(sqp.here)
            back = np.abs(sqp.here.point - rival.point).max() < FAR
            if back or 10 * sum(gains) < lead or (sqp.steps >= CHASE and not sqp.terrain.best.beats(rival)):
                break
    if sqp.steps and not sqp.restoring and not sqp.terrain.best.value <= sqp.merit(sqp.here):
        yield from sqp.model.repair(sqp.here)


class _Violation(Terrain):
    """The total violation where it is smooth: among the points that violate just the constraints `given_up`."""

    def __init__(self, trail: Trail, given_up: NDArray[np.bool_]) -> None:
        super().__init__(trail)
        self._given_up = given_up

    def inequalities(self, rows: Floats) -> Floats:
        residuals = super().inequalities(rows)[:, 1:]
        turned = np.where(self._given_up & (residuals < np.inf), -residuals, residuals)
        return np.column_stack([residuals[:, self._given_up].sum(axis=1), turned])


def _least_violation(trail: Trail, here: Sample, max_steps: float) -> Steps[Sample]:
    given_up = (yield from Terrain(trail).site(here)).misses > 0
    for _ in range(CROSSINGS):
        terrain = _Violation(trail, given_up)
        sqp = Sqp(terrain, (yield from terrain.site(here)), radius=1e-4)
        yield from descend(sqp, max_steps)
        here = terrain.best if terrain.best.value < here.value else here
        crossing = sqp.multipliers > 1 + 1e-6  # the others gain more than this one loses
        if here.value < INFEASIBLE or not crossing.any():
            break
        given_up = given_up ^ crossing
    return here

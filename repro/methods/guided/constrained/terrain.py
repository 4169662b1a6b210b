"""The problem as the models see it: an objective, and residuals that must all be at most 0."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from repro.methods.guided.line import parabola
from repro.methods.guided.trail import RESOLUTION, Sample, Trail, best_of
from repro.search.box import Floats
from repro.search.method import Steps


class Site(NamedTuple):
    point: Floats
    row: Floats  # the objective, then the residuals

    @property
    def misses(self) -> Floats:
        return np.maximum(self.row[1:], 0.0)


class Terrain:
    """Evaluates for one search, and keeps the best sample that this search has seen.

    Attributes:
        steps: Each coordinate's width of one integer, or 0 if it is continuous.
        fences: The lowest and the highest place along each axis: the cube's faces, or a jump in the objective.
        walled: Whether the objective has failed at an infeasible point, as it does when it is kept feasible.
    """

    def __init__(self, trail: Trail) -> None:
        assert trail.feasibility
        self.trail, self._feasibility = trail, trail.feasibility
        self.steps = np.zeros(trail.dim) if trail.steps is None else trail.steps
        self.fences = np.array([np.zeros(trail.dim), np.ones(trail.dim)])
        self.best, self.walled = Sample(trail.best.point, np.inf), False

    def inequalities(self, rows: Floats) -> Floats:
        """An equality becomes the two sides of the band that its tolerance allows."""
        equal, tolerance = self._feasibility.equal, self._feasibility.tolerance
        rows = np.hstack([rows[:, :1], rows[:, 1:] - tolerance, (-rows[:, 1:] - tolerance)[:, equal]])
        return np.where(np.isfinite(rows), rows, np.inf)

    def rows(self, points: Floats) -> Steps[Floats]:
        values = yield points
        if values.min() < self.best.value:
            self.best = best_of(points, values)
        rows = self.inequalities(self.trail.rows)
        self.walled |= bool(((rows[:, 0] == np.inf) & (values < np.inf)).any())
        return rows

    def visit(self, point: Floats) -> Steps[Site]:
        point = self.trail.snap(point)
        return Site(point, (yield from self.rows(point[None]))[0])

    def site(self, sample: Sample) -> Steps[Site]:
        """A sample with its row, which costs an evaluation unless it is the trail's best."""
        if not np.array_equal(sample.point, self.trail.best.point):
            return (yield from self.visit(sample.point))
        self.best = self.trail.best
        return Site(self.trail.snap(sample.point), self.inequalities(self.trail.best_row[None])[0])

    def differences(self, here: Site, lengths: Floats, central: bool) -> Steps[tuple[Floats, Floats]]:
        """The slope and curvature of each entry of the row (second axis) along each axis (first).

        What is unknown is 0: all along an axis of length 0 or whose probes failed, and curvature unless `central`.
        """
        axes, point = np.flatnonzero(lengths), here.point[lengths != 0]
        length, (low, high) = lengths[axes], self.fences[:, axes]
        a = np.where(point + length <= high, length, -length)
        b = np.where((low <= point - a) & (point - a <= high), -a, 2 * a)
        if central:
            both, rises = yield from self._rises(here, np.tile(axes, 2), np.append(a, b))
            (a, b), (rise_a, rise_b) = np.split(both, 2), np.split(rises, 2)
        else:
            a, rise_a = yield from self._rises(here, axes, a)
            b, rise_b = b[:, None], np.full_like(rise_a, np.nan)
            if (failed := np.isnan(rise_a[:, np.isfinite(here.row)]).any(axis=1)).any():
                b[failed], rise_b[failed] = yield from self._rises(here, axes[failed], b[failed, 0])
        slope, curvature = parabola(a, rise_a, b, rise_b)
        one_sided = np.where(np.isfinite(rise_a / a), rise_a / a, rise_b / b)
        slopes, curvatures = np.zeros((2, len(lengths), len(here.row)))
        slopes[axes] = np.where(np.isfinite(slope), slope, np.where(np.isfinite(one_sided), one_sided, 0.0))
        curvatures[axes] = np.where(np.isfinite(curvature), curvature, 0.0)
        return slopes, curvatures

    def fence_off(self, here: Site, step: Floats, slopes: Floats, jump: float) -> Steps[None]:
        """If one axis alone brings the objective's `jump` along `step`, as a tariff does, find and fence the edge."""
        axes = np.flatnonzero(step * (self.steps == 0))
        if not len(axes):
            return
        lengths, rises = yield from self._rises(here, axes, step[axes])
        surprises = np.abs(rises[:, 0] - lengths[:, 0] * slopes[axes])
        if len(axes := axes[surprises > 0.1 * jump]) != 1:
            return
        (axis,), near, far = axes, 0.0, step[axes[0]]
        while abs(far - near) > RESOLUTION:
            middle = (near + far) / 2
            _, rises = yield from self._rises(here, axes, np.array([middle]))
            near, far = (middle, far) if rises[0, 0] - middle * slopes[axis] < jump / 2 else (near, middle)
        self.fences[int(step[axis] > 0), axis] = here.point[axis] + near

    def _rises(self, here: Site, axes: NDArray[np.intp], lengths: Floats) -> Steps[tuple[Floats, Floats]]:
        """The lengths as they come out after rounding, and the changes in the row, with NaN for a failure."""
        points, moved = here.point[None].repeat(len(axes), axis=0), (np.arange(len(axes)), axes)
        points[moved] += lengths
        points = self.trail.snap(points)
        rises = (yield from self.rows(points)) - here.row
        return (points - here.point)[moved][:, None], np.where(np.isfinite(rises), rises, np.nan)

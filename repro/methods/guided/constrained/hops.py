"""Hops along one axis or two into another basin, each followed by a descent.

At a constrained minimum a move along one axis nearly always costs value or feasibility. So a hop may leave the
feasible set, and is charged for that at the prices of the Lagrange multipliers.
"""

from collections import deque

import numpy as np

from repro.methods.guided.blas import on_one_thread
from repro.methods.guided.constrained.descent import descend
from repro.methods.guided.constrained.sqp import Sqp
from repro.methods.guided.constrained.terrain import Terrain
from repro.methods.guided.line import parabola
from repro.methods.guided.move import POLISH, Ask, Descend, Move
from repro.methods.guided.trail import FAR, Trail
from repro.search.box import Floats
from repro.search.feasibility import INFEASIBLE
from repro.search.method import Steps

PLACES = 10  # surveyed along each axis
PAIRS, MAX_PAIRS = 5, 500  # hops along two axes, of either kind: for each dimension, and in all
PATIENCE = 6  # descents in a row that may find nothing better before the survey is made anew
MEMORY = 20  # failed hops that count against their like
ALIKE = 0.1  # box widths within which two places along an axis count as one
EDGE = 0.03  # the outermost places keep this far from the faces, where products vanish and logarithms fail
RADIUS = 0.01  # of a descent's first model


class Hops(Move):
    """A hop is a point that is NaN on the axes that stay. So it can still be taken after another has paid."""

    name, share, independent = "hops", 2.0, False

    def __init__(self, trail: Trail, ask: Ask) -> None:
        super().__init__(trail, ask)
        self._failed: deque[Floats] = deque(maxlen=MEMORY)

    def grant(self) -> int:
        return -15

    def turn(self) -> Steps[None]:
        """Survey the hops from the best point, and take them for as long as they pay."""
        trail, start, misses = self.trail, self.trail.best, 0
        hops = yield from on_one_thread(_Survey(trail).hops(), 2 * trail.dim**2)
        # A score's error depends on where a hop starts and lands, so hops that are alike in that share their luck.
        sides = np.stack([hops, np.where(np.isnan(hops), np.nan, start.point)], axis=1)
        ends = np.hstack([np.fmin.reduce(sides, axis=2), np.fmax.reduce(sides, axis=2)])
        waiting, single = np.ones(len(hops), dtype=bool), np.isfinite(hops).sum(axis=1) == 1
        while waiting.any() and misses < min(PATIENCE, trail.dim):
            failures = sum(np.abs(ends - each).max(axis=1) < ALIKE for each in self._failed)
            # Pairs get one turn in three. They are so varied that they would crowd out the single hops.
            due = waiting & (single == (misses % 3 != 1))
            chosen, before = np.where(due if due.any() else waiting, failures, np.inf).argmin(), trail.best
            waiting[chosen] = False
            yield from self._take(hops[chosen])
            if trail.best.beats(before) and trail.best.distance(before) > FAR:
                misses, moved = 0, np.abs(trail.best.point - before.point) > ALIKE
                waiting &= np.isnan(hops[:, moved]).all(axis=1)
            else:
                misses += 1
                self._failed.append(ends[chosen])
        if trail.best.beats(start):
            found = yield from self.ask(Descend(POLISH.radius), trail.best)
            if found.distance(start) > FAR:  # the old minimum again is no evidence
                trail.remember(found)

    def _take(self, hop: Floats) -> Steps[None]:
        terrain, stays, before = Terrain(self.trail), np.isnan(hop), self.trail.best
        sqp = Sqp(terrain, (yield from terrain.visit(np.where(stays, before.point, hop))), RADIUS)
        sqp.free = stays | (terrain.steps == 0)  # or the descent would only take an integer back
        if sqp.free.any():
            yield from descend(sqp, rival=before)


class _Survey:
    """Finds the hops from the best point."""

    def __init__(self, trail: Trail) -> None:
        self._trail, self._terrain = trail, Terrain(trail)
        self._pair_count = min(PAIRS * trail.dim, MAX_PAIRS)

    def hops(self) -> Steps[Floats]:
        """The kinds take turns, each with its most promising first."""
        trail, terrain = self._trail, self._terrain
        self._here = yield from terrain.site(trail.best)
        self._feasible = trail.best.value < INFEASIBLE
        self._sqp = Sqp(terrain, self._here, POLISH.radius)
        yield from self._sqp.step()
        singles = yield from self._sorted((yield from self._dips()))
        kinds = [singles]
        for pairs in self._exchanges(), self._pairs(singles):
            kinds.append((yield from self._sorted(pairs)))
        turns = np.concatenate([np.arange(len(kind)) for kind in kinds])
        return np.vstack(kinds)[turns.argsort(kind="stable")]

    def _dips(self) -> Steps[Floats]:
        """The other local minima along each axis, and each integer's neighbours."""
        trail, here, steps = self._trail, self._here, self._terrain.steps
        hops, spread = [], np.arange(PLACES - 2)
        for axis, along in enumerate(np.where(np.eye(trail.dim), 1.0, np.nan)):
            grid = np.append((spread + trail.rng.random()) / len(spread), [EDGE, 1 - EDGE])
            points = self._landings(grid[:, None] * along)
            places = np.append(points[:, axis], here.point[axis])
            scores = self._scores(np.vstack([(yield from self._terrain.rows(points)), here.row]))
            places, kept = np.unique(places, return_index=True)
            places, scores = np.pad(places, 1, mode="edge"), np.pad(scores[kept], 1, constant_values=np.inf)
            dips = 1 + np.flatnonzero((scores[1:-1] < scores[:-2]) & (scores[1:-1] <= scores[2:]))
            dips = dips[np.abs(places[dips] - here.point[axis]) > FAR]
            slope, curvature = parabola(
                *(of[dips + side] - of[dips] for side in (-1, 1) for of in (places, scores))
            )
            bottoms = places[dips] - np.where(np.isfinite(curvature), slope / curvature, 0.0)
            hops.append(
                np.append(bottoms, here.point[axis] + steps[axis] * np.array([-1, 1]))[:, None] * along
            )
        return np.vstack(hops)

    def _exchanges(self) -> Floats:
        """Two coordinates trade places, which leaves sums and products of like quantities as they were."""
        trail, point = self._trail, self._here.point
        pairs = trail.rng.permutation(np.argwhere(point[:, None] - point > ALIKE))[: self._pair_count]
        hops = np.full((len(pairs), trail.dim), np.nan)
        np.put_along_axis(hops, pairs, point[pairs[:, ::-1]], axis=1)
        return hops

    def _pairs(self, singles: Floats) -> Floats:
        if not len(singles):
            return singles
        first, second = self._trail.rng.choice(singles, size=(2, self._pair_count))
        return np.fmin(first, second)[(np.isnan(first) != np.isnan(second)).any(axis=1)]

    def _landings(self, hops: Floats) -> Floats:
        return self._trail.snap(np.where(np.isnan(hops), self._here.point, hops))

    def _scores(self, rows: Floats) -> Floats:
        """An estimate of the value that is left once the constraints are met again."""
        if not self._feasible:
            return np.maximum(rows[:, 1:], 0.0).sum(axis=1)
        # Room that a hop frees earns nothing: the prices hold only nearby, and would put the wildest hops first.
        debt = np.maximum(rows[:, 1:] @ self._sqp.multipliers, 0.0)
        scores = rows[:, 0] + debt + self._sqp.model.distances(rows) ** 2 / 2
        return np.where(np.isfinite(scores), scores, np.inf)

    def _sorted(self, hops: Floats) -> Steps[Floats]:
        """The distinct hops, the most promising first."""
        points = np.unique(self._landings(hops), axis=0)
        points = points[(points != self._here.point).any(axis=1)]
        if len(points):
            points = points[self._scores((yield from self._terrain.rows(points))).argsort(kind="stable")]
        return np.where(points == self._here.point, np.nan, points)

"""An evolution whose population grows until its progress shows through the noise (Hellwig and Beyer, 2016)."""

from collections import deque

import numpy as np
import scipy

from repro.methods.guided.blas import one_thread
from repro.methods.guided.evolution import Evolution
from repro.methods.guided.quadratic import FULL_UP_TO, Quadratic, term_count
from repro.methods.guided.trail import MAX_GENERATION, RESOLUTION, SPREAD, Trail, clip, usual_size
from repro.search.box import Floats
from repro.search.method import Steps

WINDOW = 6  # generations, whose first and last thirds are compared
CLEAR = 2.0  # standard errors
GROWTH = 1.5  # of the population and its spread, after a window without clear progress
WIDEST = 0.25  # box widths
SMOOTHING = 0.3  # the weight of the newest mean


class Averaging(Evolution):
    def __init__(self, trail: Trail, mean: Floats) -> None:
        super().__init__(trail, mean, SPREAD, 3 * usual_size(trail.dim))
        self._least, self._centre = self.lam, mean
        self._seen: deque[tuple[Floats, Floats]] = deque()
        self._room = MAX_GENERATION // term_count(trail.dim, trail.dim <= FULL_UP_TO)  # for more points

    def normals(self) -> Floats:
        """Not mirrored: when noise picks both of a pair, their steps cancel, and the step size collapses."""
        return self.orthogonal_normals(self.lam)

    def run(self) -> Steps[None]:
        """Until it has shrunk to a point."""
        self.trail.move = "averaging"
        while self.width > 10 * RESOLUTION:
            window = []
            for _ in range(WINDOW):
                points, values = yield from self.generation()
                window.append(values)
                self._keep(points, values)
                self.sigma *= min(1.0, WIDEST / self.width)
                self._centre = self._centre + SMOOTHING * (clip(self.mean) - self._centre)
            lead = lead_of(np.concatenate(window[-WINDOW // 3 :]), np.concatenate(window[: WINDOW // 3]))
            self.sigma *= GROWTH if lead < CLEAR else 1  # wider steps stand out from the noise too
            size = self.lam * GROWTH ** (1 if lead < CLEAR else -0.5 if lead > 2 * CLEAR else 0)
            self.resize(int(min(max(size, self._least), MAX_GENERATION // self.trail.dim)))

    def _keep(self, points: Floats, values: Floats) -> None:
        self._seen.append((points, values))
        self._room -= len(values)
        while self._room < 0 and len(self._seen) > 1:
            self._room += len(self._seen.popleft()[1])

    def estimates(self) -> list[Floats]:
        """Of the optimum, the likelier to be close first: a fitted quadratic's minimiser, and the smoothed mean."""
        if not self._seen:
            return []
        with one_thread(), np.errstate(all="ignore"):
            step = None if self.trail.feasibility else self._fitted_step()
            return [self._centre] if step is None else [clip(self._centre + self.A @ step), self._centre]

    def _fitted_step(self) -> Floats | None:
        """From the widest ball around the centre in which a quadratic fits (Lepski's method)."""
        points, values = (np.concatenate(each) for each in zip(*self._seen, strict=True))
        steps = scipy.linalg.blas.dtrsm(1.0, self.A, (points - self._centre).T, lower=True).T
        lengths = np.linalg.norm(steps, axis=1)
        order = np.flatnonzero(values < np.inf)
        order = order[lengths[order].argsort(kind="stable")]
        steps, values, lengths, dim = steps[order], values[order], lengths[order], self.trail.dim
        full = dim <= FULL_UP_TO and len(order) >= 6 * term_count(dim, True)
        terms, count, misfit, step = term_count(dim, full), 0, np.inf, None
        for wider in sorted({-(-len(order) // 2**halvings) for halvings in range(12)}):
            if wider < 3 * terms:
                continue
            model = Quadratic.fit(steps[:wider], values[:wider] - values[0], full)
            squares = (values[:wider] - values[0] - model(steps[:wider])) ** 2
            # By chance alone, the wider fit misses the inner points by under one variance more for each term.
            if not squares[:count].sum() <= misfit * (1 + (terms + 3 * terms**0.5) / max(count - terms, 1)):
                break
            count, misfit = wider, squares.sum()
            _, found, failed = scipy.linalg.lapack.dposv(model.hessian, -model.gradient)
            if not failed and np.linalg.norm(found) < lengths[wider - 1]:
                step = found
        return step


def lead_of(values: Floats, others: Floats) -> float:
    """By how many standard errors `values` rank below `others` (Mann and Whitney). Heavy tails do not upset it."""
    n, m, others = len(values), len(others), np.sort(others)
    below = (others.searchsorted(values, "left") + others.searchsorted(values, "right")).sum() / 2
    return float((n * m / 2 - below) / np.sqrt(n * m * (n + m + 1) / 12))

"""Steps on a quadratic fitted to points as far apart as a step, which overlooks ripples and terraces.

Differences see every ripple's slope, and BFGS takes each for curvature. This model is the mean of a Gaussian
process: the last model plus a small quadratic, with errors in proportion to each point's height.
"""

import numpy as np
import scipy

from repro.methods.guided.blas import cholesky
from repro.methods.guided.newton import newton_direction
from repro.methods.guided.trail import RESOLUTION, ROUNDING, SPREAD, Sample, Trail, best_of, clip
from repro.search.box import Floats
from repro.search.method import Steps

MAX_DIM = 24  # a fit's work grows as the sixth power of the dimension
POINTS = 1.4  # that a fit uses, for each of the quadratic's terms
MISFIT = 0.1  # a value's expected error, as a share of its height above the centre
SLOPE_VARIANCE = 1e3  # beside 1 for a curvature, so that the slope is all but free
FLATTEST = 0.3  # one fit lowers a curvature to no less than this share
LONGEST_STEP = 3  # in radii
USUAL_STEP = 0.8  # in radii. Shorter steps shrink the radius, and longer ones widen it.
FIRST_RADIUS = 2  # times the last step before it
PROBES = 0.6  # a fit, for each dimension


class Regression:
    """A local search like `Newton`, in coordinates where the model's curvature and the points' radius are 1.

    Attributes:
        reach: The points' radius in the model's metric.
        size: The most points in a fit.
    """

    def __init__(self, trail: Trail, here: Sample, hessian: Floats, reach: float) -> None:
        self.here, self.reach, self.done = here, FIRST_RADIUS * reach, False
        self._trail, dim = trail, trail.dim
        self._factor = cholesky(hessian)
        # Its rows are steps in the cube, of length 1 in the metric.
        self._inverse = scipy.linalg.blas.dtrsm(1.0, self._factor, np.eye(dim), lower=True)
        terms = (dim + 1) * (dim + 2) // 2
        self.size, self._window = int(POINTS * terms), max(terms, 40)
        self._batch = trail.whole_batches(2 * int(PROBES * dim / 2 + 1))
        self._points, self._values = here.point[None], np.array([here.value])
        self._mark = trail.spent, here.value, np.inf

    @property
    def hessian(self) -> Floats:
        return self._factor @ self._factor.T

    def step(self) -> Steps[None]:
        end = self._trail.spent + self._trail.dim
        while self._trail.spent < end and not self.done:
            points = self._propose()
            self._note(points, (yield points))
            self._judge()

    def _note(self, points: Floats, values: Floats) -> None:
        self._points = np.vstack([self._points, points])[-2 * self.size :]
        self._values = np.append(self._values, values)[-2 * self.size :]
        if values.min() < self.here.value:
            self.here = best_of(points, values)

    def _judge(self) -> None:
        """It must close in over each window, of as many points as a quadratic has terms, until rounding shows."""
        count, value, reach = self._mark
        if self._trail.spent - count >= self._window:
            self.done = not (self.reach < reach and self.here.value < value)
            self._mark = self._trail.spent, self.here.value, self.reach
        width = self.reach * np.abs(self._inverse).max()
        self.done |= not (
            self.reach**2 > 100 * ROUNDING * abs(self.here.value) and 100 * RESOLUTION < width < np.inf
        )

    def _fit(self) -> tuple[Floats, Floats, Floats]:
        """The slope and the Hessian at `here`, and how much the points have told about the slope."""
        steps = (self._points - self.here.point) @ (self._factor / self.reach)
        expected, rises = (steps * steps).sum(axis=1) / 2, (self._values - self.here.value) / self.reach**2
        heights = expected + rises
        used = np.flatnonzero((heights > 1e-12) & (heights < 1e12))  # neither `here` nor a failure
        used = used[heights[used].argsort(kind="stable")[: self.size]]
        steps, expected, rises = steps[used], expected[used], rises[used]
        eye = np.eye(self._trail.dim)
        if not len(used):
            return 0 * eye[0], eye, eye
        products = steps @ steps.T
        covariance = products / 4
        covariance += SLOPE_VARIANCE
        covariance *= products
        covariance.flat[:: len(used) + 1] += MISFIT**2 * (expected**2 + rises**2) + 1e-9 * expected
        factor = cholesky(covariance.T)
        whitened = scipy.linalg.blas.dtrsm(1.0, factor, steps, lower=True)
        weights = scipy.linalg.lapack.dpotrs(factor, rises - expected, lower=True)[0]
        return SLOPE_VARIANCE * weights @ steps, eye + (steps.T * weights) @ steps / 2, whitened.T @ whitened

    def _propose(self) -> Floats:
        """The model's minimiser, and points around it where the slope is least known."""
        point, rng, dim = self.here.point, self._trail.rng, self._trail.dim
        slope, hessian, known = self._fit()
        curvatures, axes, _ = scipy.linalg.lapack.dsyev(hessian)
        curvatures = np.clip(curvatures, FLATTEST, 100.0)
        slope, factor, inverse = slope @ axes, self._factor @ axes, axes.T @ self._inverse
        slope *= min(1.0, LONGEST_STEP / np.linalg.norm(slope / curvatures))
        step = -self.reach * (slope / curvatures) @ inverse
        if np.abs(point + step - 0.5).max() > 0.5:
            step = newton_direction(point, self.reach * factor @ slope, (factor * curvatures) @ factor.T)
        length = np.linalg.norm(step @ factor) / self.reach
        if len(self._values) > 1:
            self.reach *= np.clip((length / USUAL_STEP) ** 0.4, 0.1, 2.0)
        # The metric moves only half way to the fit, whose errors would otherwise pile up in it.
        stretch = curvatures**0.25
        self._factor, self._inverse = factor * stretch, inverse / stretch[:, None]

        unknown = scipy.linalg.lapack.dsyev(known)[1].T @ axes * rng.choice([-1.0, 1.0], (dim, 1))
        extra = rng.standard_normal((max(self._batch - 1 - dim, 0), dim)) / np.sqrt(dim)
        offsets = self.reach * np.vstack([unknown[: self._batch - 1], extra]) @ self._inverse
        offsets /= np.maximum(1.0, np.abs(offsets).max(axis=1) / SPREAD)[:, None]
        centre = clip(point + step)
        # Clipping a point into the cube takes it off a narrow valley's floor, so the side that loses less is taken.
        sides = np.array([centre + offsets, centre - offsets])
        losses = np.abs((clip(sides) - sides) @ self._factor).sum(axis=2)
        return np.vstack([centre, clip(np.where((losses[0] <= losses[1])[:, None], *sides))])

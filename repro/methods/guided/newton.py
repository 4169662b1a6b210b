"""Steps on a learned quadratic model: diagonal at first, then full by BFGS updates.

Names and equation numbers are those of Nocedal and Wright, Numerical Optimization (2nd edition).
"""

from typing import NamedTuple

import numpy as np
import scipy

from repro.methods.guided.blas import cholesky
from repro.methods.guided.line import Line, ladder, parabola
from repro.methods.guided.stencil import Stencil
from repro.methods.guided.trail import ROUNDING, Sample, Trail, clip
from repro.search.box import Floats
from repro.search.method import Steps

FINE_PROBE = 1e-4  # the length of a forward difference, as a share of the last step
COARSE_PROBE = 1e-2  # the same for a central difference, tried after a step has failed
MAX_FAILURES = 3
LUCK = 10  # times the noise: a gain below this does not show that differences work
LEAST_LADDER = 3  # places that a gradient must leave in its batch, for a line search to share it
NEARBY = 3.3  # a gradient serves a step that ends within this factor of the length where it was measured
LOOKS_AHEAD = 2  # along one line, before it is searched alone
HABIT = 0.14  # the last step's weight in the usual length


def update_bfgs(hessian: Floats, s: Floats, y: Floats) -> None:
    """The BFGS update (6.19) in place, damped (18.15), and self-scaled when the model is too steep."""
    Bs = hessian @ s
    sy, sBs = s.dot(y), s.dot(Bs)
    if not sBs > 0:
        return
    if sy < 0.1 * sBs:
        theta = 0.9 * sBs / (sBs - sy)  # (18.15), with 0.1 for the book's 0.2
        y, sy = theta * y + (1 - theta) * Bs, 0.1 * sBs
    gained, lost = y / np.sqrt(sy), Bs / np.sqrt(sBs)
    hessian -= lost[:, None] * lost
    hessian *= min(1.0, sy / sBs)
    hessian += gained[:, None] * gained


def _trend(centre: Sample, radius: float) -> Steps[tuple[Floats, Floats]]:
    """Slope and curvature along each axis, from two points a `radius` away, which overlook finer ripples."""
    point = centre.point
    a = np.where(point + radius <= 1, radius, -2 * radius)
    b = np.where(point - radius >= 0, -radius, 2 * radius)
    rises = (yield clip(point + np.vstack([np.diag(a), np.diag(b)]))) - centre.value
    finite = np.isfinite(rises)
    rises[~finite] = 2 * np.abs(rises[finite]).max(initial=0.0)  # a failure counts as a wall
    return parabola(a, rises[: len(a)], b, rises[len(a) :])


def newton_direction(point: Floats, gradient: Floats, hessian: Floats) -> Floats:
    """Towards the model's minimiser in the cube: coordinates that would leave are held at their bound."""
    free = ~(((point <= 0) & (gradient > 0)) | ((point >= 1) & (gradient < 0)))
    direction, unheld = np.zeros(len(point)), None
    for _ in range(4):  # rounds of holding, each of which costs a factorisation
        if not free.any():
            break
        pull = (gradient + hessian @ np.where(free, 0.0, direction))[free]
        factor = cholesky(hessian.compress(free, 0).compress(free, 1))
        direction[free] = -scipy.linalg.lapack.dpotrs(factor, pull, lower=True)[0]
        leaving = free & (np.abs(point + direction - 0.5) > 0.5)
        if not leaving.any():
            break
        unheld = direction if unheld is None else unheld
        direction, free = clip(point + direction) - point, free & ~leaving
    return direction if unheld is None or gradient @ direction < 0 else unheld


class _Ahead(NamedTuple):
    """A gradient at the point where a line search was expected to end, measured in the same batch."""

    point: Floats
    gradient: Floats
    line: Line

    def carried(self, point: Floats, hessian: Floats) -> Floats:
        """To where the search did end, by the model and by the slope that the line showed there."""
        gradient, along = self.gradient + hessian @ (point - self.point), self.line.direction
        bend = hessian @ along
        return gradient + bend * ((self.line.end_slope - gradient.dot(along)) / bend.dot(along))


class Newton:
    """A local search from `here`, advanced a step at a time so that the caller can set it aside.

    Attributes:
        hessian: The model's, in the cube's terms. It is empty until the first step.
        reach: The last step's length in the model's metric.
    """

    def __init__(self, trail: Trail, here: Sample, radius: float) -> None:
        self.here, self._radius, self.done = here, radius, not np.isfinite(here.value)
        self.hessian, self.reach = np.empty((0, 0)), 0.0
        self._width = trail.line_batch
        self._spare = min(-trail.dim % trail.batch_size, self._width)  # places beside a gradient's points
        self._last: tuple[Floats, Floats] | None = None  # the previous point and its gradient
        self._ahead: _Ahead | None = None
        self._noise: float | None = None
        self._usual_length = 1.0  # of a step, as a multiple of the model's. BFGS errs the same way for long.
        self._failures = 0
        self._only_trend_pays = self._closer = False

    @property
    def blind(self) -> bool:
        """Whether differences have failed where a closer trend then paid, as on terraces or in noise."""
        return self._only_trend_pays and self._closer

    def forget_slope(self) -> None:
        """After `here` has jumped, which says nothing about curvature."""
        self._last = self._ahead = None

    def step(self) -> Steps[None]:
        if not self.hessian.size:
            yield from self._first_step()
            return
        if self._ahead and (yield from self._step_ahead(self._ahead)):
            return
        gradient = yield from self._gradient()
        before, promised = self.here, np.inf
        if np.isfinite(gradient).all():
            self._learn(before.point, gradient)
            promised = yield from self._follow(gradient)
        gain, rounding = before.value - self.here.value, ROUNDING * abs(before.value)
        if gain > max(rounding, self._only_trend_pays * LUCK * (self._noise or 0.0)):
            self._failures, self.reach, self._only_trend_pays = 0, np.sqrt(2 * gain), False
        else:
            self._failures, self.reach = self._failures + 1, self.reach / 10
            self.forget_slope()
            self.done = self._failures >= MAX_FAILURES or not promised > 10 * rounding
            if self.done and self._only_trend_pays:  # on terraces or in noise, fit a closer trend instead
                self.done, self._failures, self.hessian = False, 0, np.empty((0, 0))
                self._radius, self._closer = self._radius / 3, True

    def _step_ahead(self, ahead: _Ahead) -> Steps[bool]:
        """A step on a gradient that is in hand. Whether it gained: if not, only the estimate may be at fault."""
        before, self._ahead = self.here, None
        self._learn(ahead.point, ahead.gradient)
        yield from self._follow(ahead.carried(before.point, self.hessian))
        if not self.here.beats(before):
            self._ahead = None
            return False
        self.reach, self._only_trend_pays = np.sqrt(2 * (before.value - self.here.value)), False
        return True

    def _first_step(self) -> Steps[None]:
        slope, curvature = yield from _trend(self.here, self._radius)
        curvature = np.maximum(np.abs(curvature), np.abs(slope))  # no step is longer than the cube
        if not 0 < curvature.max() < np.inf:
            self.done = True
            return
        curvature[curvature == 0] = curvature.max()
        # The axes are a poor guide to a rotated valley, so small differences between them are not kept.
        typical = np.exp(np.log(curvature).mean())
        self.hessian = np.diag(np.clip(typical, curvature / 4, curvature * 4))
        self.reach = np.sqrt(slope.dot(slope / curvature))
        direction = clip(self.here.point - slope / curvature) - self.here.point
        before = self.here
        if slope.dot(direction) < 0:
            yield from self._search(Line(before, direction, slope.dot(direction)))
        self._only_trend_pays = self.here.beats(before)

    def _probe_length(self, share: float) -> float:
        """Long enough for the curvature to show above the noise."""
        return max(share * self.reach, np.sqrt(max(self._noise or 0.0, ROUNDING * abs(self.here.value))))

    def _gradient(self) -> Steps[Floats]:
        stencil, value = Stencil(self.here.point, self.hessian), self.here.value
        share = COARSE_PROBE if self._failures else FINE_PROBE
        # Noise that matters is measured again, since it may have shrunk with the values.
        if self._noise is None or self._noise > (share * self.reach) ** 2:
            measured = yield from stencil.noise(value, stencil.lengths(self._probe_length(share)))
            self._noise = max(measured, (self._noise or 0.0) / 10)
        lengths = stencil.lengths(self._probe_length(share))
        if not self._failures:
            return (yield from stencil.forward(value, lengths))
        gradient, self.hessian = yield from stencil.central(value, lengths)
        return gradient

    def _learn(self, point: Floats, gradient: Floats) -> None:
        last, self._last = self._last, (point, gradient)
        if last is not None:
            update_bfgs(self.hessian, point - last[0], gradient - last[1])  # (6.5)

    def _follow(self, gradient: Floats) -> Steps[float]:
        """Search towards the model's minimiser. Returns the gain that the slope alone promised."""
        point = self.here.point
        direction = newton_direction(point, gradient, self.hessian)
        slope = float(gradient.dot(direction))
        if slope < 0:
            # Only a whole step lands exactly on the face that it aims for.
            lands = ((np.abs(point + direction - 0.5) >= 0.5) & (direction != 0)).any()
            line = Line(self.here, direction, slope, 1.0 if lands else self._usual_length)
            yield from self._search(line)
            self._usual_length *= (min(max(line.length, 0.1), 3.0) / self._usual_length) ** HABIT
        return -slope

    def _search(self, line: Line) -> Steps[None]:
        for _ in range(LOOKS_AHEAD if self._spare >= LEAST_LADDER else 0):
            if line.walled or not (guess := line.guess()) > 0:
                break
            self._ahead = yield from self._look_ahead(line, guess)
            if self._ahead:
                break
        if not self._ahead:
            yield from line.search(self._width)
        self.here = line.end

    def _look_ahead(self, line: Line, guess: float) -> Steps[_Ahead | None]:
        """In one batch, try lengths around `guess` and measure the gradient there."""
        lengths = [guess * multiple for multiple in ladder(self._spare)]
        points = line.points(lengths)
        stencil = Stencil(points[0], self.hessian)
        probes = stencil.lengths(self._probe_length(FINE_PROBE))
        values = yield np.vstack([points, stencil.points(probes)])
        line.note(lengths, values[: len(lengths)])
        gradient = stencil.gradient(probes, values[len(lengths) :] - values[0])
        serves = 1 / NEARBY < line.length / guess < NEARBY and not line.walled
        return _Ahead(points[0], gradient, line) if serves and np.isfinite(gradient).all() else None

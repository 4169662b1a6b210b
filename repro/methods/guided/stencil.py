"""Finite differences in a model's own metric."""

import numpy as np
import scipy

from repro.methods.guided.blas import cholesky
from repro.methods.guided.line import parabola
from repro.methods.guided.trail import RESOLUTION, ROUNDING, clip
from repro.search.box import Floats
from repro.search.method import Steps

LONGEST_PROBE = 1e-2  # in box widths, however flat the model thinks a direction is


class Stencil:
    """Directions from `point` in which the model has curvature 1. Lengths are in that metric.

    Along the axes, the steepest direction of a narrow valley would swamp all the others.
    """

    def __init__(self, point: Floats, hessian: Floats) -> None:
        self._point, dim, inside = point, len(point), (point > 0) & (point < 1)
        # A coordinate on a bound gets its own axis, so that the other directions run along the face.
        coupled = inside.all() or np.outer(inside, inside) | np.eye(dim, dtype=bool)
        self._factor = cholesky(hessian * coupled)
        self._directions = scipy.linalg.blas.dtrsm(1.0, self._factor, np.eye(dim), lower=True)  # its inverse
        sizes, rising = np.abs(self._directions), self._directions > 0
        self._ahead = np.fmin.reduce(np.where(rising, 1 - point, point) / sizes, axis=1)
        self._behind = np.fmin.reduce(np.where(rising, point, 1 - point) / sizes, axis=1)
        self._widest = sizes.max(axis=1)

    def lengths(self, wanted: float) -> Floats:
        """As near to `wanted` as the cube allows, on the side that has more room."""
        length = np.minimum(np.maximum(wanted, RESOLUTION / self._widest), LONGEST_PROBE / self._widest)
        ahead, behind = self._ahead, self._behind
        return np.where(ahead >= behind, np.minimum(length, ahead), -np.minimum(length, behind))

    def points(self, lengths: Floats) -> Floats:
        """For one length a direction, or several rows of them."""
        return clip(self._point + lengths[..., None] * self._directions).reshape(-1, len(self._point))

    def blend(self, weights: Floats, length: float) -> Floats:
        """A step of about this length along a mixture of the directions, with room for it on both sides."""
        room = np.minimum(np.minimum(self._ahead, self._behind), length)
        step = (weights / np.linalg.norm(weights) * room) @ self._directions
        return step / np.fmax.reduce(np.abs(step) / np.minimum(self._point, 1 - self._point), initial=1.0)

    def gradient(self, lengths: Floats, rises: Floats) -> Floats:
        return self._factor @ (rises / lengths - lengths / 2)  # less what the model's curvature adds

    def forward(self, value: float, lengths: Floats) -> Steps[Floats]:
        """The gradient, from D points."""
        return self.gradient(*(yield from self._probe(value, lengths)))

    def central(self, value: float, a: Floats) -> Steps[tuple[Floats, Floats]]:
        """The gradient from 2 D points, and the model rescaled to the curvatures that they show."""
        b = np.where(np.minimum(self._ahead, self._behind) >= np.abs(a), -a, a / 2)
        (a, b), (rise_a, rise_b) = yield from self._probe(value, np.array([a, b]))
        slope, curvature = parabola(a, rise_a, b, rise_b)
        rescaled = self._factor * np.sqrt(np.clip(np.where(curvature > 0, curvature, 1.0), 0.01, 100.0))
        return self._factor @ slope, rescaled @ rescaled.T

    def noise(self, value: float, lengths: Floats) -> Steps[float]:
        """The size of the values' noise: third differences over a span so short that only noise has any.

        The idea is that of Moré and Wild, Estimating Computational Noise (2011).
        """
        span = (lengths[:, None] * self._directions).mean(axis=0)
        values = np.append(value, (yield clip(self._point + np.arange(1, 5)[:, None] / 4 * span)))
        noise = float(np.abs(np.diff(values, 3)).max())
        return noise if 100 * ROUNDING * abs(value) < noise < np.inf else 0.0

    def _probe(self, value: float, lengths: Floats) -> Steps[tuple[Floats, Floats]]:
        """The lengths used and the rises found. A probe that fails is tried on the other side, then closer."""
        rises = (yield self.points(lengths)).reshape(lengths.shape) - value
        for _ in range(2):
            failed = rises == np.inf
            if not failed.any():
                break
            lengths = np.where(failed, -0.6 * lengths, lengths)
            rises[failed] = (yield self.points(lengths)[failed.ravel()]) - value
        return lengths, rises

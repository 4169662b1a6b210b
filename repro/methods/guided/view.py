"""Ways to lay the unit cube over the box: evenly, by decades, or closely around a point."""

from typing import Any

import numpy as np

from repro.methods.guided.trail import RESOLUTION, clip
from repro.search.box import Box, Floats

SPAN = 100  # an interval of one sign may span decades if one end is this many times the other
VAST = 1e4  # and one across 0, if it reaches this many times as far as 1, or as another interval
SMALL = 1e-3  # of its interval
BLUR = 50  # times what floating point allows: a small coordinate that is resolved less well gets a close view
REACH = 3  # of a close view, in multiples of the coordinate's own size
TINY = 1e-30  # of 1, or of a narrower interval: closer to 0 than this is 0


class View:
    """A map from the unit cube of the box's free coordinates onto `part` of the box.

    Where `knee` is finite, equal steps are equal factors above that size, and equal differences below it.
    `novelty` scales its share of the budget until it leads.
    """

    def __init__(
        self, box: Box, part: Box | None = None, knee: Floats | None = None, novelty: float = 1.0
    ) -> None:
        self.box, self.part, self.novelty = box, part or box, novelty
        self.free = np.flatnonzero(box.width)
        self._lower, self._upper = self.part.lower[self.free], self.part.upper[self.free]
        knee = np.full(box.dim, np.inf) if knee is None else knee
        self._bent = np.flatnonzero(np.isfinite(knee[self.free]))
        self._knee = knee[self.free][self._bent]
        self._start = self._straightened(self._lower)
        self._length = self._straightened(self._upper) - self._start

    def _straightened(self, points: Floats) -> Floats:
        points = points.copy()
        points[..., self._bent] = np.arcsinh(points[..., self._bent] / self._knee)
        return points

    def to_box(self, points: Floats) -> Floats:
        placed = self._start + points * self._length
        if len(self._bent):
            placed[:, self._bent] = self._knee * np.sinh(placed[:, self._bent])
            placed = np.where(points == 0, self._lower, np.maximum(placed, self._lower))
        # The sum that maps 1 to the upper bound can round to either side of it.
        placed = np.where(points == 1, self._upper, np.minimum(placed, self._upper))
        if len(self.free) == self.box.dim:
            return np.ascontiguousarray(placed)
        whole = self.box.lower[None].repeat(len(points), axis=0)
        whole[:, self.free] = placed
        return whole

    def from_box(self, points: Floats) -> Floats:
        return clip((self._straightened(points[..., self.free]) - self._start) / self._length)

    def grain(self, point: Floats) -> Floats:
        """The least distance that the moves tell apart at this point of the box, in each coordinate."""
        slope = self._length.copy()
        slope[self._bent] *= np.hypot(self._knee, point[self.free][self._bent])
        grain = np.zeros(self.box.dim)
        grain[self.free] = RESOLUTION * slope
        return grain


def by_decades(box: Box, continuous: Any) -> list[View]:
    """None for a tidy box. Otherwise one for bounds that are too wide, and one for bounds that say nothing."""
    sizes = np.abs([box.lower, box.upper])
    near, far = np.where(np.sign(box.lower) == np.sign(box.upper), sizes.min(axis=0), 0), sizes.max(axis=0)
    bent, signed = continuous & (far / SPAN >= near) & (far > 1e-280), (box.lower < 0) & (box.upper > 0)
    # Around 0 such a view would favour the origin, so an interval across it needs a sign of being loose.
    vast = far / VAST >= np.where(near > 0, near, far[continuous].min(initial=1.0))
    if not (bent & (~signed | vast)).any():
        return []
    # Without a sign of that, a view that bends few coordinates mostly repeats the even view's search.
    novelty = 1.0 if (bent & vast).any() else bent[continuous].mean() ** 2
    knees = [1e-5 * far] if near[bent].all() else [1e-5 * far, np.minimum(1e-12 * far, 1e-3)]
    knees = [np.maximum(np.where(near > 0, near, knee), 1e-300 * far) for knee in knees]
    return [View(box, knee=np.where(bent, knee, np.inf), novelty=novelty) for knee in knees]


def close_to(point: Floats, finder: View, continuous: Any) -> View | None:
    """Around a point that `finder` found, if it could not resolve some coordinate to that coordinate's own size."""
    box, grain = finder.box, finder.grain(point)
    floor = TINY * np.minimum(box.width, 1)
    size = np.maximum(np.abs(point), np.maximum(100 * grain, floor))
    on_a_bound = (point == box.lower) | (point == box.upper)
    blurred = continuous & ~on_a_bound & (size < SMALL * box.width) & (BLUR * RESOLUTION * size < grain)
    at_the_edge = ((point == finder.part.lower) | (point == finder.part.upper)) & ~on_a_bound
    if not (blurred | at_the_edge).any():
        return None
    reach = np.where(continuous & (size < SMALL * box.width), REACH * size, box.width)
    reach[at_the_edge] = np.maximum(reach, 10 * finder.part.width)[at_the_edge]
    return View(box, Box(box.clip(point - reach), box.clip(point + reach)))

"""One search of the unit cube, seen from the box."""

import numpy as np

from repro.methods.guided.strand import hearing
from repro.methods.guided.trail import Trail
from repro.methods.guided.view import View
from repro.methods.guided.walls import Walls
from repro.search.box import Floats
from repro.search.method import Context, Steps, T


class Lane:
    """A view, and the trail of the moves that search through it."""

    def __init__(self, view: View, context: Context, batch_size: int, walls: Walls) -> None:
        self.view, self._walls = view, walls
        self._proposed = context.details.setdefault("proposed", {})
        whole = context.integers
        steps = None if whole is None else whole[view.free] / context.box.width[view.free]
        self.trail = Trail(len(view.free), context.rng, batch_size, context.feasibility, steps)

    @property
    def lowest(self) -> float:
        return self.trail.best.value * self.trail.unit

    def take_news(self) -> Floats:
        """The points of the box where searches have ended since the last call."""
        news, self.trail.news = self.trail.news, []
        return self.view.to_box(self.trail.snap(np.array(news)))

    def adopt(self, points: Floats, heard: Floats) -> None:
        """Take points of the box that are evaluated already."""
        self.trail.record(self.view.from_box(points), heard)

    def drive(self, steps: Steps[T]) -> Steps[T]:
        return hearing(steps, self._evaluate)

    def _evaluate(self, asked: Floats) -> Steps[Floats]:
        trail = self.trail
        points = trail.fill_batch(asked)
        heard = (yield self.view.to_box(points)).copy()
        self._proposed[trail.move] = self._proposed.get(trail.move, 0) + len(points)
        self._walls.mark(heard[:, 0] if trail.feasibility else heard)
        values = trail.record(points, heard)[: len(asked)]
        trail.rows = trail.rows[: len(asked)]
        return values

"""The end of a descent on whole numbers, whose differences are too short to reach another integer."""

import numpy as np

from repro.methods.guided.move import POLISH, Descend, Move
from repro.methods.guided.trail import Sample, best_of
from repro.search.box import Floats
from repro.search.method import Steps


class Neighbours(Move):
    name, needs_integers = "neighbours", True

    def answer(self, request: object, here: Sample) -> Steps[Sample]:
        if not isinstance(request, Descend):
            return here
        trail, start, steps = self.trail, here, self.trail.steps
        assert steps is not None
        units, effort = np.diag(steps)[steps > 0], min(request.max_steps, POLISH.max_steps)
        for _ in range(int(effort)):
            origin = trail.snap(here.point)
            values = yield (points := trail.snap(origin + np.vstack([units, -units])))
            if not (found := best_of(points, values)).beats(here):
                break
            here = yield from self._onwards(origin, (points - origin)[values < here.value].sum(axis=0), found)
        if here is start or steps.all():
            return here
        # The continuous coordinates follow, and then the integers again, each time with half the effort.
        return (yield from self.ask(Descend(POLISH.radius, effort // 2), here))

    def _onwards(self, origin: Floats, stride: Floats, found: Sample) -> Steps[Sample]:
        """Take every step that paid at once, and then twice as far for as long as that pays."""
        for doublings in range(64):
            points = self.trail.snap(origin + 2.0**doublings * stride)[None]
            further = best_of(points, (yield points))
            if further.value < found.value:
                found = further
            elif doublings or further.value > found.value:
                break
        return found

"""Where the value is a sum over groups of coordinates, each group gets a search of its own.

Their minima then add up in number, where a search of the whole box faces their product. The groups are found by
recursive differential grouping (Sun, Kirley and Halgamuge, 2018).
"""

from typing import Any

import numpy as np

from repro.methods.guided.move import Ask, Move
from repro.methods.guided.schedule import Schedule
from repro.methods.guided.strand import Strand
from repro.methods.guided.trail import FAR, REMEMBERED, ROUNDING, SAME_POINT, Sample, Trail, best_of, no_worse
from repro.search.box import Floats
from repro.search.method import Steps

SHIFT = 0.1  # of the way to a random point. Farther off, the steepest group's rounding would hide the others.
LARGEST = 0.8  # share of the coordinates: with a larger group, little is gained
KEPT = 0.99  # share of the groups' gains that their joint point must show
CLAIM = 12.0  # once there are groups. On small ones, a search of the whole box can still be quicker.
VISIT = 20  # evaluations for each of a group's coordinates, in one turn


def find_groups(here: Sample, shifted: Floats) -> Steps[list[Any]]:
    """Sets of coordinates whose effects add. Those that interact with no other make one set."""
    axes = np.arange(len(shifted))

    def rises(sets: list[Any]) -> Steps[Floats]:
        return (yield np.where([np.isin(axes, each) for each in sets], shifted, here.point)) - here.value

    def partners(group: Any, rest: Any) -> Steps[Any]:
        """Those of `rest` that interact with the group, by halving the sets that do."""
        found, sets, own = [axes[:0]], [rest], (yield from rises([group]))[0]
        while sets:
            joined = [np.append(group, each) for each in sets]
            alone, both = (yield from rises(sets + joined)).reshape(2, -1)
            rounding = 10 * ROUNDING * (abs(here.value) + abs(own) + np.abs(alone))
            additive = (np.abs(both - alone - own) <= rounding) & (rounding < np.inf)
            linked = [each for each, adds in zip(sets, additive, strict=True) if not adds]
            found += [each for each in linked if len(each) == 1]
            sets = [half for each in linked if len(each) > 1 for half in np.array_split(each, 2)]
        return np.concatenate(found)

    groups, singles, rest = list[Any](), list[Any](), axes
    while len(rest):
        group, rest = rest[:1], rest[1:]
        while len(rest) and len(joining := (yield from partners(group, rest))):
            group, rest = np.append(group, joining), np.setdiff1d(rest, joining)
        (groups if len(group) > 1 else singles).append(group)
    return [*groups, np.concatenate(singles)] if singles else groups


class Groups(Move):
    name, share, independent, opens = "groups", 0.1, False, True

    def __init__(self, trail: Trail, ask: Ask) -> None:
        super().__init__(trail, ask)
        self._parts: list[_Part] | None = None  # None until it has looked, and empty if there are no groups
        self._base = self._joined = self._shared = trail.best

    def claim(self, leader: Move | None) -> float:
        return CLAIM if self._parts else 0.0

    def turn(self) -> Steps[None]:
        """The first looks for groups. Each later one goes on with one group's search."""
        trail = self.trail
        if self._parts is None:
            self._parts = yield from self._divide()
            return
        if not (parts := self._parts):
            return
        if trail.best.distance(self._joined) > SAME_POINT and trail.best is not self._shared:
            self._shared = trail.best  # another move may have done better in some group
            for part in parts:
                yield from part.evaluate(self._shared.point[None, part.axes])
        yield from min(parts, key=lambda part: part.used).visit()
        if not (yield from self._join(parts)):
            self._parts = []

    def _divide(self) -> Steps[list["_Part"]]:
        trail = self.trail
        base = self._base = self._joined = self._shared = trail.best
        groups = yield from find_groups(base, base.point + SHIFT * (trail.rng.random(trail.dim) - base.point))
        if max(map(len, groups)) > LARGEST * trail.dim:
            return []
        others = [kind for kind in self.company if kind is not type(self)]
        return [_Part(trail, group, base, others) for group in groups]

    def _join(self, parts: list["_Part"]) -> Steps[bool]:
        """Evaluate all groups' best points as one. Whether their gains add up, as they may do only near the base."""
        point, base = self._base.point.copy(), self._base.value
        for part in parts:
            point[part.axes] = part.trail.best.point
        if not np.array_equal(point, self._joined.point):
            self._joined = best_of(point[None], (yield point[None]))
        promised = sum(base - part.trail.best.value * part.trail.unit for part in parts)
        return no_worse(self._joined.value, base - KEPT * promised)


class _Part:
    """A search of some axes, with the other coordinates held at `base`."""

    def __init__(self, whole: Trail, axes: Any, base: Sample, moves: list[type[Move]]) -> None:
        self.axes, self._base, self.used = axes, base.point, 0.0
        steps = None if whole.steps is None else whole.steps[axes]
        self.trail = Trail(len(axes), whole.rng, whole.batch_size, steps=steps)
        self.trail.record(base.point[None, axes], np.array([base.value]))
        self._search = Strand(Schedule(self.trail, moves).run())

    def evaluate(self, points: Floats) -> Steps[Floats]:
        placed = self._base[None].repeat(len(points), axis=0)
        placed[:, self.axes] = points
        return self.trail.record(points, (yield placed))

    def visit(self) -> Steps[None]:
        """One counts as many if the group is flat, or if all its searches have ended at one point."""
        trail, end = self.trail, self.trail.count + VISIT * self.trail.dim
        while self._search.points is not None and trail.count < end:
            self._search.hear((yield from self.evaluate(self._search.points)))
        trail.news.clear()
        agreed = all(each.distance(trail.best) < FAR for each in trail.minima)
        self.used += REMEMBERED if not trail.varied else max(1, agreed * len(trail.minima))

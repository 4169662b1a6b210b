"""Differential evolution that breeds many children of each member, and pays only for the most promising.

Mutation is current-to-pbest/1 with an archive of beaten parents (Zhang and Sanderson, JADE, 2009). The screening is
Smart Sampling's filter, with a `Surrogate` in place of the nearest neighbour.
"""

from typing import Any

import numpy as np

from repro.methods.guided.blas import on_one_thread
from repro.methods.guided.surrogate import Surrogate
from repro.methods.guided.trail import MAX_GENERATION, SAME_POINT, Sample, Trail
from repro.search.box import Floats
from repro.search.kernels import kernel
from repro.search.method import Steps

SIZE, PARENTS, CHILDREN = 18, 8, 10  # members; those that breed in a round; and each one's children
LEARNED = 100  # points in the surrogate
LEADERS = 0.35  # the share of the members that others move towards
BEATEN = 2  # the archive's size, in populations
# Of F's Cauchy distribution. The surrogate favours children near good points, so short steps would end a run early.
F_CENTRE, F_SCALE = 0.9, 0.2
LEANING = 0.85  # the power of a uniform draw that makes a crossover rate
OWN_DRAWS = 5  # of a child, before one for each coordinate


@kernel
def _children(pool: Floats, leaders: Any, size: int, parents: Any, rates: Floats, draws: Any) -> Floats:
    """`pool` has the `size` members and then the archive. Each parent has a crossover rate, and rows of draws."""
    count, dim = draws.shape[1], pool.shape[1]
    children, least = np.empty((len(parents) * count, dim)), np.arctan(-F_CENTRE / F_SCALE)
    for place, i in enumerate(parents):
        for child in range(count):
            u = draws[place, child]
            leader = leaders[int(u[0] * len(leaders))]
            to, start = (i + 1 + int(u[1] * (size - 1))) % size, int(u[2] * len(pool))
            start = i if start == to else start
            F, sure = (
                min(F_CENTRE + F_SCALE * np.tan(least + u[3] * (np.pi / 2 - least)), 1.0),
                int(u[4] * dim),
            )
            for j in range(dim):
                x = pool[i, j]
                mutant = x + F * (pool[leader, j] - x + pool[to, j] - pool[start, j])
                mutant = x / 2 if mutant < 0 else (1 + x) / 2 if mutant > 1 else mutant
                children[place * count + child, j] = (
                    mutant if u[OWN_DRAWS + j] < rates[place] or j == sure else x
                )
    return children


def first_size(trail: Trail) -> int:
    return trail.whole_batches(2 * max(SIZE, trail.batch_size))


class Population:
    """One run, from the better half of some evaluated points."""

    def __init__(self, trail: Trail, points: Floats, values: Floats) -> None:
        self._trail, self._surrogate = trail, Surrogate(trail.dim, LEARNED)
        self._surrogate.add(points, values)
        self._size, self._bred = len(points) // 2, 0
        kept = values.argsort(kind="stable")[: self._size]
        self._values, self._pool = values[kept], np.tile(points[kept], (1 + BEATEN, 1))

    @property
    def best(self) -> Sample:
        return Sample(self._surrogate.points[0], self._surrogate.values[0])

    def exhausted(self) -> bool:
        """Flat, or shrunk to a point."""
        values = self._surrogate.values
        if self._bred < 2 * LEARNED:
            return False
        return bool(
            values[0] == values[-1] or np.abs(self._pool[: self._size] - self._pool[0]).max() < SAME_POINT
        )

    def round(self) -> Steps[None]:
        return on_one_thread(self._round(), LEARNED**2)

    def _round(self) -> Steps[None]:
        rng, pool, size = self._trail.rng, self._pool, self._size
        count = self._trail.whole_batches(PARENTS)  # no more than there are members
        parents, self._bred = (self._bred + np.arange(count)) % size, self._bred + count
        leaders = self._values.argsort(kind="stable")[: int(LEADERS * size)]
        brood = max(1, min(CHILDREN, MAX_GENERATION // (count * (self._trail.dim + LEARNED))))
        # Siblings share their rate, or the surrogate would choose by how much of the parent is left.
        draws = rng.random((count, brood, OWN_DRAWS + self._trail.dim), np.float32)
        children = _children(pool, leaders, size, parents, rng.random(count) ** LEANING, draws)
        chosen = self._surrogate.predict(children).reshape(count, brood).argmin(axis=1)
        points = children[brood * np.arange(count) + chosen]
        values = yield points
        self._surrogate.add(points, values)
        better = values <= self._values[parents]
        beaten = parents[better]
        pool[size + (rng.random(len(beaten)) * (len(pool) - size)).astype(int)] = pool[beaten]
        pool[beaten], self._values[beaten] = points[better], values[better]

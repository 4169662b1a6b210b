"""Short runs of a screened population, each ended by a descent, for landscapes with many funnels."""

import numpy as np

from repro.methods.guided.move import Descend, Move
from repro.methods.guided.population import Population, first_size
from repro.methods.guided.trail import Sample
from repro.search.box import Floats
from repro.search.method import Steps

LENGTH = 45  # evaluations per dimension: enough to choose a basin, whose bottom a descent finds sooner
FINISH = Descend(radius=1e-2, max_steps=150)
REDRAWN = (0.1, 0.5)  # the share of the coordinates that mending draws anew
JITTER = (-2.0, -1.0)  # of the others, in decades of the box's width
BESIDE_BREEDING = 0.8  # mending's claim while breeding leads


def _breed(move: Move, points: Floats, dim: int) -> Steps[Sample]:
    """From first points that differ in `dim` coordinates."""
    trail = move.trail
    end = trail.spent + LENGTH * dim
    population = Population(trail, points, (yield points))
    while trail.spent < end and not population.exhausted():
        yield from population.round()
    return (yield from move.ask(FINISH, population.best))


class Breeding(Move):
    name, share = "breeding", 0.07

    def relieves(self) -> bool:
        return self.trail.shape.rugged and self.trail.steps is None  # the sieve is its like for integers

    def turn(self) -> Steps[None]:
        trail = self.trail
        trail.remember((yield from _breed(self, trail.scatter(first_size(trail)), trail.dim)))


class Mending(Move):
    """Breeds from the best point with some coordinates drawn anew. Every other time, the rest may follow a little."""

    name, share, independent = "mending", 0.05, False
    _others_follow = False

    def claim(self, leader: Move | None) -> float:
        return BESIDE_BREEDING if isinstance(leader, Breeding) else self.share

    def turn(self) -> Steps[None]:
        trail, rng, near = self.trail, self.trail.rng, self.trail.best.point
        drawn = trail.scatter(first_size(trail))
        redrawn = rng.permutation(trail.dim) < rng.uniform(*REDRAWN) * trail.dim
        self._others_follow = not self._others_follow
        if self._others_follow:
            near = near + 10 ** rng.uniform(*JITTER) * rng.standard_normal(drawn.shape)
            near = np.abs(1 - np.abs(1 - np.abs(near)))  # reflected at the faces
        dim = trail.dim if self._others_follow else redrawn.sum()
        yield from _breed(self, np.where(redrawn, drawn, near), dim)

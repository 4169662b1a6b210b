"""Descents from new random points. Constraints cut a smooth landscape into basins, so these get more turns."""

from repro.methods.guided import restarts
from repro.methods.guided.move import Move


class Restarts(restarts.Restarts):
    share, draws = 0.3, 1
    grant, merit = Move.grant, Move.claim

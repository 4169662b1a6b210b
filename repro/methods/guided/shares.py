"""Who gets the next evaluations: the moves whose results are best, and a little for every other."""

import math
from collections.abc import Sequence

from repro.methods.guided.move import Move
from repro.methods.guided.trail import FAR, Trail, no_worse

# Evaluations per dimension, after which the least shares grow, since the leader has had its chance.
YOUTH = 400
BONUS = 1.5  # the share of a move that has just found a better basin


class Shares:
    """Every evaluation is credited to all moves by their shares, and charged to the one that asked for it."""

    def __init__(self, trail: Trail, moves: Sequence[Move]) -> None:
        self._trail, self._anchor = trail, trail.best
        self._owed = {move: float(move.grant() * trail.dim) for move in moves if move.share}
        # What each had spent when it last found a better basin.
        self._gained = dict.fromkeys(self._owed, -math.inf)

    def due(self) -> Move:
        return max(self._owed, key=self._owed.__getitem__)

    def charge(self, move: Move, evaluations: int) -> None:
        trail = self._trail
        if trail.best.beats(self._anchor) and trail.best.distance(self._anchor) > FAR:
            self._anchor, self._gained[move] = trail.best, trail.spent
        leader, age = self._leader(), trail.count / (YOUTH * trail.dim)
        shares = [
            max(each.claim(leader), self._bonus(each), min(each.share * age, 1.0)) for each in self._owed
        ]
        self._owed[move] -= evaluations
        for each, share in zip(self._owed, shares, strict=True):
            self._owed[each] += evaluations * share / sum(shares)

    def _leader(self) -> Move | None:
        """Of the moves that search by themselves, the one that has got lowest; of equals, the first."""
        lowest = {move: move.lowest() for move in self._owed if move.independent}
        least = min(lowest.values(), default=0.0)
        return next((move for move, value in lowest.items() if no_worse(value, least)), None)

    def _bonus(self, move: Move) -> float:
        since = self._trail.spending.get(move.name, 0) - self._gained[move]
        return BONUS * 0.5 ** (since / (move.half_life * self._trail.dim))

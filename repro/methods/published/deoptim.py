"""Differential Evolution by the rules of R's DEoptim 2.2-8, drawing the same random numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy  # loads scipy.special on first use

from repro.methods.published import deoptim_trials as compiled
from repro.methods.published.de import select
from repro.methods.published.deoptim_trials import DRAWS_PER_MEMBER
from repro.methods.published.r_stream import RStream
from repro.methods.starts import evaluated, first_population, with_x0
from repro.search.box import Floats
from repro.search.checks import between, one_of, settle, whole
from repro.search.method import Context, Start, Steps

DUPLICATE_REDRAWS = 5


@dataclass(frozen=True)
class DEoptim:
    """DEoptim's search, without its stop rules (`repro.deoptim` adds those). Names and defaults are R's.

    Crossover is exponential, although R's manual calls it binomial, and a coordinate that leaves the box
    is drawn again.

    Attributes:
        strategy: 1 rand/1, 2 local-to-best/1, 3 best/1 with jitter, 4 rand/1 with dither for each
            coordinate, 5 rand/1 with dither for each generation, 6 current-to-p-best/1.
        NP: Members of the population; by default ten for each coordinate.
        F: The weight of the difference vector.
        CR: The chance that crossover goes on to the next coordinate.
        p: The share of the population from which strategy 6 picks a leader.
        c: How fast F and CR adapt; 0 keeps them fixed.
    """

    strategy: int = 2
    NP: int | None = None
    F: float = 0.8
    CR: float = 0.5
    p: float = 0.2
    c: float = 0.0

    def __post_init__(self) -> None:
        one_of("strategy", self.strategy, range(1, 7))
        settle(self, strategy=whole(1), NP=whole(4), F=between(0, 2), CR=between(0, 1), p=between(0, 1))
        settle(self, c=between(0, 1))
        if self.p == 0:
            raise ValueError("p must be above 0")

    def search(self, context: Context, start: Start | None) -> Steps[str]:
        evolution = Evolution(self, context)
        yield from evolution.begin(start)
        while True:
            trials = evolution.trials()
            evolution.select(trials, (yield trials))


class Evolution:
    """The state of one run. `fnMap` replaces every point before it is evaluated.

    DEoptim returns to the stream's saved position before each member, so its other draws only read ahead.
    """

    def __init__(
        self,
        rules: DEoptim,
        context: Context,
        fnMap: Callable[[Floats], Any] | None = None,
        stream: RStream | None = None,
    ) -> None:
        self._rules, self._context, self._box, self._fnMap = rules, context, context.box, fnMap
        self._size = rules.NP or 10 * context.box.dim
        self._stream = stream or RStream(context.seed)
        self._F, self._CR = rules.F, rules.CR  # the latest drawn, when they adapt
        self._adaptation = _Adaptation(rules.c, rules.F, rules.CR)

    def begin(self, start: Start | None) -> Steps[None]:
        self.population, self.values = yield from first_population(
            self._context, with_x0(start, self._random_start), self._size
        )
        self._ranks = np.arange(self._size)
        self._leaders = self._ranks[: max(2, math.floor(self._rules.p * self._size + 0.5))]  # a view
        self._strays = self._fnMap is not None or not self._box.contains(self.population).all()
        self._reach = compiled.most_draws(self._size, self._box.dim)
        self.best_value = math.inf
        self._update_best(self.population, self.values)

    def trials(self) -> Floats:
        rules, size, box, means = self._rules, self._size, self._box, self._adaptation
        draws = self._stream.peek(self._reach + self._stream.read_ahead)
        if rules.strategy == 6:
            compiled.sort_ranks(self.values, self.values.argsort(), self._ranks)
        normals = scipy.special.ndtri(compiled.normal_shares(draws, size)) if rules.c else None
        trials, self._stream.read_ahead, self._F, self._CR = compiled.make_trials(
            self.population, self.best, self._leaders, box.lower, box.upper, self._strays,
            rules.strategy, means.mean_F, means.mean_CR, self._F, self._stream.read_ahead, normals, draws,
        )  # fmt: skip
        self._stream.skip(DRAWS_PER_MEMBER * size)
        return self.mapped(trials)

    def select(self, trials: Floats, values: Floats) -> None:
        if self._rules.c:
            self._adaptation.learn(self.values, values, self._F, self._CR)
        select(self.population, self.values, trials, values)
        self._update_best(trials, values)

    def mapped(self, points: Floats) -> Floats:
        """Apply `fnMap`, and replace the duplicates that it makes with mapped random points."""
        if self._fnMap is None:
            return points
        points = _map_rows(self._fnMap, points)
        for _ in range(DUPLICATE_REDRAWS):
            repeated = np.ones(len(points), dtype=bool)
            repeated[np.unique(points, axis=0, return_index=True)[1]] = False
            if not repeated.any():
                break
            draws = self._stream.take(int(repeated.sum()) * self._box.dim)
            points[repeated] = _map_rows(self._fnMap, self._spread_over_box(draws))
        return points

    def _random_start(self, context: Context, size: int) -> Steps[tuple[Floats, Floats]]:
        count = self._stream.read_ahead = size * self._box.dim
        draws = self._stream.peek(count)[:count]
        return evaluated(self.mapped(self._spread_over_box(draws)))

    def _spread_over_box(self, draws: Floats) -> Floats:
        """R fills a matrix column by column."""
        return np.ascontiguousarray(self._box.lower + draws.reshape(self._box.dim, -1).T * self._box.width)

    def _update_best(self, points: Floats, values: Floats) -> None:
        member, lowest = compiled.last_lowest(values)
        if lowest <= self.best_value:
            self.best, self.best_value = points[member].copy(), lowest


@dataclass
class _Adaptation:
    """DEoptim's variant of JADE. Its sums are never reset, and credit every success to the last F and CR drawn."""

    speed: float
    mean_F: float
    mean_CR: float
    sums: Floats = field(default_factory=lambda: np.zeros(4))

    def learn(self, values: Floats, trial_values: Floats, F: float, CR: float) -> None:
        compiled.credit_successes(self.sums, values, trial_values, F, CR)
        successes, sum_CR, sum_F, sum_F_squared = self.sums.tolist()
        self.mean_CR = (1 - self.speed) * self.mean_CR + self.speed * sum_CR
        if successes:  # until the first one R divides 0 by 0, and then proposes NaN
            self.mean_F = (1 - self.speed) * self.mean_F + self.speed * sum_F_squared / sum_F


def _map_rows(fnMap: Callable[[Floats], Any], points: Floats) -> Floats:
    mapped = np.empty_like(points)
    for row, point in enumerate(points.copy()):
        image = np.asarray(returned := fnMap(point))
        if image.size != len(point) or image.dtype.kind not in "fiub":
            raise ValueError(
                f"fnMap must return {len(point)} numbers, one a coordinate, not {returned!r:.80}"
            )
        mapped[row] = image.ravel()
    if not np.isfinite(mapped).all():
        row = int(np.isfinite(mapped).all(axis=1).argmin())
        raise ValueError(f"fnMap must return finite numbers, but turned {points[row]} into {mapped[row]}")
    return mapped

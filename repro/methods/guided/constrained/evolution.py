"""Resampling under constraints, for problems too rugged or kinked for a model."""

import numpy as np

from repro.methods.guided import evolution, resampling
from repro.methods.guided.constrained.terrain import Terrain
from repro.methods.guided.move import Move
from repro.methods.guided.trail import ROUNDING, Trail
from repro.search.box import Floats
from repro.search.feasibility import INFEASIBLE

PACE = 0.2  # the share of the usual update that the multipliers take in a generation


class Resampling(resampling.Resampling):
    share = 0.3

    def claim(self, leader: Move | None) -> float:
        return self.share

    def grant(self) -> int:
        return -15

    def evolution(self, mean: Floats, sigma: float, size: int) -> "Evolution":
        return Evolution(self.trail, mean, sigma, size // 2)


class Evolution(evolution.Evolution):
    """Ranked by an augmented Lagrangian, which is smooth where a penalty has a ridge.

    The penalty on each residual follows the generation's spreads, so no unit matters.
    """

    def __init__(self, trail: Trail, mean: Floats, sigma: float, size: int) -> None:
        super().__init__(trail, mean, sigma, size)
        self._terrain = Terrain(trail)
        self._multipliers = np.zeros(self._terrain.inequalities(trail.best_row[None]).size - 1)
        self._spread = np.inf  # of the Lagrangian

    def scores(self, values: Floats) -> Floats:
        rows = self._terrain.inequalities(self.trail.rows)
        sound = np.isfinite(rows).all(axis=1)
        if sound.sum() < 3:
            return values
        objective, residuals, multipliers = rows[sound, 0], rows[sound, 1:], self._multipliers
        lagrangian, ordered = np.sort(objective + residuals @ multipliers), np.sort(residuals, axis=0)
        # Spreads are read from the low values and the high residuals, which a jump or a long tail leaves alone.
        self._spread = lagrangian[max(1, 2 * len(ordered) // 5)] - lagrangian[0]
        centre = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
        widths = np.where(ordered[-1] > centre, ordered[-1] - centre, ordered[-1] - ordered[0]) / 2
        widths = np.fmax(widths, 1e-3 * np.abs(centre))
        widths[widths == 0] = 1.0
        # In units of the widths and of `force`, each penalty's weight is 1.
        force = (self._spread or 1.0) / np.sqrt(self.trail.dim)
        prices = multipliers * widths / force
        felt = np.maximum(residuals / widths, -prices)
        scores = np.maximum(values, INFEASIBLE)
        scores[sound] = np.fmin(objective + force * (felt * (prices + felt / 2)).sum(axis=1), INFEASIBLE)
        prices = np.maximum(prices + PACE * np.clip(centre / widths, -2, 2), 0.0)
        self._multipliers = np.nan_to_num(prices * force / widths, posinf=0.0)
        return scores

    def stalled(self) -> bool:
        """As without constraints, but judged by the scores, since feasible points may be rare to the last."""
        medians, window = np.array(self.medians), self.window
        swing, level = np.ptp(medians[-window // 3 :]) + self._spread, medians[-1]
        if not swing > max(100 * ROUNDING * abs(level), evolution.HOPELESS * (level - self.trail.best.value)):
            return True
        earlier, later = medians[:window], medians[-window:]
        return bool(self.g > 6 * window and later.mean() >= earlier.mean() and later.std() >= earlier.std())

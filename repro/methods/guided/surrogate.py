"""The best points that a search has paid for, and a model of their ranks that judges new points for free.

It is kernel regression on city-block distances. Such a kernel is nearly a sum of one function for each coordinate,
so it can tell what a crossover of two known points will be worth.
"""

import numpy as np
import scipy
from numpy.typing import NDArray

from repro.methods.guided.trail import RESOLUTION
from repro.search.box import Floats
from repro.search.kernels import kernel

Singles = NDArray[np.float32]  # twice as quick as doubles, and ranks need no more

REACH = 16  # of the kernel, in mean distances between two of the points
SMOOTHING = 3e-3  # added to the diagonal
EMPHASIS = 0.7  # the power of the ranks that is fitted, which spreads out the best


@kernel(error_model="numpy")
def _likeness(rows: Singles, columns: Singles) -> Singles:
    """(1 + distance)^-4 between each row of `rows` and each column of `columns`."""
    dim, count = columns.shape
    found, one = np.zeros((len(rows), count), np.float32), np.float32(1)
    for i in range(len(rows)):
        row = found[i]
        for k in range(0, dim - 1, 2):  # two coordinates a pass halve the stores
            a, b, these, those = rows[i, k], rows[i, k + 1], columns[k], columns[k + 1]
            for j in range(count):
                row[j] += abs(a - these[j]) + abs(b - those[j])
        if dim % 2:
            a, these = rows[i, dim - 1], columns[dim - 1]
            for j in range(count):
                row[j] += abs(a - these[j])
        for j in range(count):
            near = one / (one + row[j])
            row[j] = (near * near) * (near * near)
    return found


class Surrogate:
    """Its callers hold BLAS to one thread. `points` and `values` are best first."""

    def __init__(self, dim: int, size: int) -> None:
        self.points, self.values, self._size = np.empty((0, dim)), np.empty(0), size

    def add(self, points: Floats, values: Floats) -> None:
        values = np.concatenate((self.values, values))
        kept = values.argsort(kind="stable")[: self._size]
        self.points, self.values = np.concatenate((self.points, points))[kept], values[kept]

    def predict(self, candidates: Floats) -> Singles:
        """Lower is better. Far from all the points it tends to the middle rank, which keeps the search curious."""
        offsets, (count, dim) = self.points - self.points[0], self.points.shape
        unit = REACH * dim * np.maximum(offsets.std(axis=0), RESOLUTION)
        known = (offsets / unit).astype(np.float32)
        columns = np.ascontiguousarray(known.T)
        gram = _likeness(known, columns)
        gram.flat[:: count + 1] += SMOOTHING
        ranks = (self.values.searchsorted(self.values) / count) ** EMPHASIS
        weights = scipy.linalg.lapack.sposv(
            gram.T, ranks - ranks.sum() / count, lower=True, overwrite_a=True
        )[1]
        return _likeness(((candidates - self.points[0]) / unit).astype(np.float32), columns) @ weights

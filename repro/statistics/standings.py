"""How methods stand over fixed problems, by their final values. Lower is better, and a failed trial is +inf."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import stats

from repro.search.box import Floats
from repro.statistics.intervals import Estimate
from repro.statistics.ranking import ALPHA

RESAMPLES = 2_000


def chance_of_winning(problems: Iterable[tuple[Floats, Floats]]) -> Estimate:
    """That one of our trials ends below one of theirs on a problem drawn at random. A tie counts half.

    Both sides of a problem have the same number of trials. The interval is a percentile bootstrap's.
    """
    ours, theirs = np.array(list(problems)).transpose(1, 0, 2)

    def chance(ours: Floats, theirs: Floats) -> Floats:
        ours, theirs = ours[..., None], theirs[..., None, :]
        return ((ours < theirs) + (ours == theirs) / 2).mean(axis=(-3, -2, -1))

    rng = np.random.default_rng(0)
    again = [chance(_resampled(ours, rng), _resampled(theirs, rng)) for _ in range(RESAMPLES)]
    return _estimate(float(chance(ours, theirs)), np.array(again), ours.shape[-1])


def mean_ranks(values: Floats, summary: Callable[..., Floats]) -> list[Estimate]:
    """Friedman's, of each method (axis 0) over the problems (axis 1), by a `summary` of its trials (axis 2)."""

    def ranks(values: Floats) -> Floats:
        # Rounded, or the order of a sum would break a tie.
        return stats.rankdata(summary(values, axis=-1).astype(np.float32), axis=-2).mean(axis=-1)

    again = ranks(_resampled(np.broadcast_to(values, (RESAMPLES, *values.shape)), np.random.default_rng(0)))
    return [_estimate(*each, values.shape[-1]) for each in zip(ranks(values), again.T, strict=True)]


def _resampled(values: Floats, rng: np.random.Generator) -> Floats:
    return np.take_along_axis(values, rng.integers(values.shape[-1], size=values.shape), axis=-1)


def _estimate(value: float, again: Floats, trials: int) -> Estimate:
    if trials < 2:
        return Estimate(float(value))
    low, high = np.quantile(again, [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return Estimate(float(value), min(low, float(value)), max(high, float(value)))

"""The compiled part of DEoptim's rules: one generation's trial points.

The order of the draws and of the arithmetic is what makes a run equal to R's. Change neither.
"""

import math
from typing import Any

import numpy as np

from repro.search.box import Floats
from repro.search.kernels import kernel

# Only the draws for a member's partners move the stream on. The member's other draws follow them,
# and are then used again for the next member's partners.
DRAWS_PER_MEMBER = 5
# Each try at a positive F succeeds at least half the time.
TRIES_AT_F = 128


def most_draws(size: int, dim: int) -> int:
    """The most that a generation can read: partners, then the last member's CR, F, crossover and repairs."""
    return DRAWS_PER_MEMBER * size + 2 + TRIES_AT_F + (1 + 2 * dim) + 2 * dim


@kernel
def last_lowest(values: Floats) -> tuple[int, float]:
    place, lowest = 0, math.inf
    for member in range(len(values)):
        if values[member] <= lowest:
            place, lowest = member, values[member]
    return place, lowest


@kernel
def credit_successes(sums: Floats, values: Floats, trial_values: Floats, F: float, CR: float) -> None:
    """Add to (successes, CR / successes, F, F²), one success at a time: a product would round differently."""
    successes, sum_CR, sum_F, sum_F_squared = sums
    for _ in range(np.count_nonzero(trial_values <= values)):
        successes += 1
        sum_CR += CR / successes
        sum_F += F
        sum_F_squared += F * F
    sums[0], sums[1], sums[2], sums[3] = successes, sum_CR, sum_F, sum_F_squared


@kernel
def normal_shares(draws: Floats, size: int) -> Floats:
    """What R inverts for each member's CR: one number made of the two draws after its partners'."""
    shares = np.empty(size)
    for member in range(size):
        first = DRAWS_PER_MEMBER * (member + 1)
        shares[member] = (np.floor(2.0**27 * draws[first]) + draws[first + 1]) / 2.0**27
    return shares


@kernel
def sort_ranks(values: Floats, order: Any, ranks: Any) -> None:
    """Reorder `ranks` by `order`, which sorts `values`. Ties must fall as in R's sort, Knuth's Shell sort."""
    distinct, before = True, ranks.copy()
    for place in range(1, len(order)):
        distinct &= values[order[place - 1]] < values[order[place]]
    if distinct:
        for place in range(len(order)):
            ranks[place] = before[order[place]]
        return
    keys, gap = values.copy(), 1
    while gap <= len(keys) // 9:
        gap = 3 * gap + 1
    while gap:
        for place in range(gap, len(keys)):
            key, rank, hole = keys[place], ranks[place], place
            while hole >= gap and keys[hole - gap] > key:
                keys[hole], ranks[hole] = keys[hole - gap], ranks[hole - gap]
                hole -= gap
            keys[hole], ranks[hole] = key, rank
        gap //= 3


@kernel(inline="always")
def _partners(member: int, size: int, draws: Floats, first: int) -> tuple[Any, Any, Any]:
    """Three draws from an urn of 0..size-1 that has lost `member`; the urn's last number fills each gap.

    The urn is never built: a slot holds its own number unless it is one of the gaps.
    """
    slot_a = int(draws[first] * (size - 1))
    slot_b = int(draws[first + 1] * (size - 2))
    slot_c = int(draws[first + 2] * (size - 3))

    def after_one(slot: int) -> int:
        return size - 1 if slot == member else slot

    def after_two(slot: int) -> int:
        return after_one(size - 2 if slot == slot_a else slot)

    a, b, c = after_one(slot_a), after_two(slot_b), after_two(size - 3 if slot_c == slot_b else slot_c)
    return np.uint64(a), np.uint64(b), np.uint64(c)  # unsigned indices spare numba a check for negative ones


@kernel(inline="always")
def _cauchy(mean_F: float, draw: float) -> float:
    return min(mean_F + 0.1 * math.tan(math.pi * draw), 1.0)


@kernel
def make_trials(
    population: Floats,
    best: Floats,
    leaders: Any,
    lower: Floats,
    upper: Floats,
    strays: bool,
    strategy: int,
    mean_F: float,
    CR: float,
    last_F: float,
    read: int,
    normals: Floats | None,
    draws: Floats,
) -> tuple[Floats, int, float, float]:
    """The trials; how far past the partners' draws the last member read; and that member's F and CR.

    `last_F` and `read` are those of the generation before. `strays` says whether members may lie outside
    the box. With `normals`, each member has its own CR around `CR`, and draws its own F around `mean_F`.
    """
    size, dim = population.shape
    trials, F, dither = population.copy(), mean_F, last_F + draws[read] * (1.0 - last_F)
    mean_CR, first_F = CR, np.empty(0 if normals is None else size)
    for member in range(len(first_F)):  # in a loop of their own, the tangents overlap in the processor
        first_F[member] = _cauchy(mean_F, draws[DRAWS_PER_MEMBER * (member + 1) + 2])
    for member in range(size):
        a, b, c = _partners(member, size, draws, DRAWS_PER_MEMBER * member)
        read = DRAWS_PER_MEMBER * (member + 1)
        if normals is not None:
            CR, F = min(max(mean_CR + 0.1 * normals[member], 0.0), 1.0), first_F[member]
            read += 3
            for _ in range(TRIES_AT_F - 1):
                if F > 0:
                    break
                F = _cauchy(mean_F, draws[read])
                read += 1

        j, outside = np.uint64(draws[read] * dim), strays
        read += 1
        for _ in range(dim):
            x, xa, xb, xc = population[member, j], population[a, j], population[b, j], population[c, j]
            if strategy == 1:
                mutant = xa + F * (xb - xc)
            elif strategy == 2:
                mutant = x + F * (best[j] - x) + F * (xb - xc)
            elif strategy == 5:
                mutant = xa + dither * (xb - xc)
            else:
                u = draws[read]
                read += 1
                if strategy == 3:
                    mutant = best[j] + (0.0001 * u + F) * (xa - xb)
                elif strategy == 4:
                    mutant = xa + (F + u * (1.0 - F)) * (xb - xc)
                else:
                    leader = np.uint64(leaders[np.uint64(u * len(leaders))])
                    mutant = x + F * (population[leader, j] - x) + F * (xa - xb)
            trials[member, j] = mutant
            outside |= (mutant < lower[j]) | (mutant > upper[j])
            j = np.uint64(np.int64(j) + 1 if np.int64(j) + 1 < dim else 0)
            read += 1
            if draws[read - 1] >= CR:
                break

        for k in range(dim if outside else 0):
            if trials[member, k] < lower[k]:
                trials[member, k] = lower[k] + draws[read] * (upper[k] - lower[k])
                read += 1
            if trials[member, k] > upper[k]:
                trials[member, k] = upper[k] - draws[read] * (upper[k] - lower[k])
                read += 1
    return trials, read - DRAWS_PER_MEMBER * size, F, CR

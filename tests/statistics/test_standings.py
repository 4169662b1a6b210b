import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from repro.statistics import standings
from repro.statistics.ranking import friedman, rank_sum
from repro.statistics.standings import chance_of_winning, mean_ranks


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 6))
def test_the_figures_are_those_of_the_rank_tests_with_ties_and_failures(seed, problems, trials):
    values = np.random.default_rng(seed).choice([0, 1, 2, np.inf], (3, problems, trials))
    pairs = list(zip(values[0], values[1], strict=True))
    chance = chance_of_winning(pairs)
    assert chance.value == pytest.approx(np.mean([rank_sum(*each).a12 for each in pairs]))
    assert chance.low <= chance.value <= chance.high if trials > 1 else np.isnan(chance.low)
    ranks = [each.value for each in mean_ranks(values, np.median)]
    assert ranks == pytest.approx(friedman(np.median(values, axis=2).T).ranks)


def test_the_interval_of_a_chance_covers_it(monkeypatch):
    monkeypatch.setattr(standings, "RESAMPLES", 200)
    rng, truth = np.random.default_rng(0), norm.cdf(0.7 / np.sqrt(2))
    found = [chance_of_winning(rng.normal([[0], [0.7]], size=(4, 2, 25))) for _ in range(100)]
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.9
    assert max(each.high - each.low for each in found) < 0.2

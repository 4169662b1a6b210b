import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize, rosen

from repro.benchmarking.comparison import design
from repro.benchmarking.comparison import rows as compare_rows
from repro.benchmarking.comparison.measures import (
    bbob_rows,
    closest_peer,
    ratio_to_published_ssde,
    share,
    sp_ratio,
)
from repro.benchmarking.comparison.page import COMPARE
from repro.benchmarking.comparison.split import held_out
from repro.benchmarking.comparison.tables import compare_tables
from repro.benchmarking.entrants import entrant
from repro.benchmarking.peers import PEERS, Solver
from repro.benchmarking.problem_sets import entries
from repro.benchmarking.running import run_trial
from repro.experiments.folder import Folder, read_record
from repro.experiments.meter import Meter, Stop
from repro.experiments.trials import Plan
from repro.problems import SUITES
from repro.problems.outside import Outside
from repro.search.box import Box

BOX = Box.from_bounds([(-5, 5)] * 3)


@pytest.mark.parametrize("name", ["guided", *PEERS, *design.ABLATED])
def test_every_solver_is_seeded_and_stops_at_the_budget(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run():
        seen = []

        def bowl(points):
            seen.extend(points)
            return ((np.array(points) - 1) ** 2).sum(axis=1)

        Meter(Outside(bowl, BOX, 0), 61 if name == "lq-CMA-ES" else 401).run(
            entrant(design.SOLVERS[name])[0], 3
        )
        return np.array(seen)

    points = run()
    assert len(points) in (61, 401)
    assert np.array_equal(points, run())
    assert BOX.contains(points).all()
    assert not list(tmp_path.iterdir())


def test_a_solver_that_breaks_is_not_taken_for_finished():
    def broken(*_):
        raise RuntimeError("broken")

    with pytest.raises(RuntimeError, match="broken"):
        Meter(Outside(np.sum, BOX, 0), 10).run(Solver(broken, ""), 0)


def test_batched_differences_cost_slsqp_what_its_own_do():
    ours, theirs = (Meter(Outside(lambda x: rosen(np.transpose(x)), BOX, 0), 1_000, 1e-6) for _ in range(2))
    ours.run(PEERS["SLSQP"], 0)
    start = BOX.from_unit(np.random.default_rng(0).uniform(0.1, 0.9, 3))
    with pytest.raises(Stop):
        minimize(theirs, start, method="SLSQP", bounds=[(-5, 5)] * 3, options={"ftol": 1e-11})
    assert ours.nfev == theirs.nfev


def test_each_trial_puts_the_optimum_somewhere_new_and_off_the_diagonal():
    first, again, second = map(entries("moved", None, 10, 0, True)["f1-D30"].make, (1, 1, 2))
    assert np.array_equal(first.optimum, again.optimum)
    assert not np.array_equal(first.optimum, second.optimum)
    assert ((first.optimum - first.box.lower) / first.box.width).std() > 0.2
    assert first(first.optimum[None]) == first.minimum


def test_a_missing_library_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr(compare_rows, "installed", lambda name: name in ("numpy", "scipy"))
    with pytest.raises(ValueError, match="pip install cma coco-experiment fcmaes ioh minionpy pygmo"):
        compare_rows.run_compare(design.calls(), Plan(tmp_path))


def test_the_headline_has_15_instances_and_no_trial_runs_twice():
    runs = [
        (call.problems, call.design.dim, name, trial, call.design.budget or call.design.per_dim)
        for call in design.calls()
        for name in call.methods
        for trial in range(call.design.first, call.design.trials + 1)
    ]
    assert len(runs) == len(set(runs))
    for name in (
        "guided",
        "SLSQP",
        "BIPOP-CMA-ES",
        "L-SHADE",
        "RCMAES",
        "ARRDE",
        "BiteOpt",
        "scipy-DE-defaults",
    ):
        assert ("bbob", 10, name, 15, 2000) in runs


def test_rows_hold_each_budgets_own_run_and_the_expected_runtimes(monkeypatch):
    lines = [
        design.Line("bbob", 1, ["SLSQP"], 5, longest=500),
        design.Line("bbob", 3, ["SLSQP"], 5, longest=100),
        design.Line("bbob", 1, ["L-SHADE"], 5),
    ]
    monkeypatch.setattr(design, "LINES", lines)
    frames, _ = compare_rows.run_compare(design.calls(functions=["f8"], dims=[5]), Plan(None))
    rows, make = frames["rows"].set_index(["solver", "trial"]), entries("bbob", ["f8"], 5, 0, True)["f8"].make
    targets = np.logspace(2, -8, 51)
    for budget in (100, 2000):
        alone = run_trial(PEERS["L-SHADE"], make(1), 5 * budget, 1e-8, rows.seed["L-SHADE", 1])
        assert rows[f"at_{budget}"]["L-SHADE", 1] == (alone["error"] <= targets).sum()
    assert rows.at_500["SLSQP"].notna().tolist() == [True, False, False]
    meters = [
        Meter(make(n), 2500 if n == 1 else 500, 1e-8).run(PEERS["SLSQP"], rows.seed["SLSQP", n])
        for n in (1, 2, 3)
    ]
    reached = 0
    for target in targets:
        needed = [meter.evaluations_to(target) for meter in meters]
        spent = sum(count or meter.nfev for count, meter in zip(needed, meters, strict=True))
        reached += spent <= 500 * sum(map(bool, needed))
    runtimes = frames["runtimes"].set_index(["solver", "budget"]).loc["SLSQP"]
    assert (runtimes.reached[100], runtimes.trials.to_dict()) == (reached, {50: 3, 100: 3, 500: 1})


def rows_of(suite, solver, function="f1", **columns):
    frame = pd.DataFrame({"suite": suite, "function": function, "dim": 30, "solver": solver, **columns})
    return frame.assign(trial=frame.index + 1)


def test_ratios_charge_for_failures_and_use_the_trials_that_both_ran():
    ours, theirs = rows_of("moved", "guided", nfc=[100, np.nan, 5]), rows_of("moved", "SLSQP", nfc=[200, 300])
    assert sp_ratio(ours, theirs)[0].value == pytest.approx(200 / 250)


def test_a_ratios_interval_covers_it_with_few_trials_and_rare_failures():
    rng = np.random.default_rng(0)

    def ratio(trials):
        counts = rng.lognormal(8, 0.5, (4, trials)) * np.where(rng.random((4, trials)) < 0.05, np.nan, 1)
        rows = [
            rows_of("moved", "guided", name, nfc=each)
            for name, each in zip(("f1", "f2", "f5", "f6"), counts, strict=True)
        ]
        return ratio_to_published_ssde(pd.concat(rows), "moved", "guided")[0]

    truth = ratio(20_000).value
    covered = [each.low <= truth <= each.high for each in (ratio(3) for _ in range(150))]
    assert np.mean(covered) >= 0.95


def test_a_lead_is_paired_and_none_is_claimed_where_a_peer_stopped():
    rows = pd.concat(
        [
            rows_of("bbob", "guided", at_100=[0, 17, 51], at_500=[51] * 3),
            rows_of("bbob", "SLSQP", at_100=[0, 0, 34], at_500=[17] * 3),
            rows_of("bbob", "lq-CMA-ES", at_100=[0, 34]),
        ]
    )
    solvers = bbob_rows(rows, 30)
    assert share(solvers["guided"], 100).value == pytest.approx(4 / 9)
    name, (difference, trials) = closest_peer(solvers, 100)
    assert (name, difference.value, trials) == ("lq-CMA-ES", pytest.approx(-1 / 6), 2)
    leads, coverage, *_ = compare_tables(rows.assign(nfc=np.nan))
    assert [(line[3], line[-1]) for line in leads.rows] == [("lq-CMA-ES", ""), ("SLSQP", "lq-CMA-ES")]
    ran = dict(zip(coverage.header, coverage.rows[0], strict=True))
    assert (ran["lq-CMA-ES"], ran["ARRDE"]) == ("2 to 100 × D", "not run")


def test_the_rows_of_release_0_1_0_still_make_a_page(pytestconfig, tmp_path):
    folder = shutil.copytree(pytestconfig.rootpath / "tests/fixtures/compare-format-1", tmp_path / "old")
    tables = {table.title: table for table in COMPARE.write(folder)}
    assert tables["SP by problem, optimum moved"].rows[0][:3] == ["f1", "30", "64"]
    assert "each has a seed of its own" in (folder / "compare.md").read_text(encoding="utf-8")


def test_the_committed_comparison_is_of_todays_guided_search(pytestconfig):
    record = read_record(pytestconfig.rootpath / "reports/compare")
    assert record["guided"] == design.guided_code(), "the guided search has changed; run: make compare"


def test_the_split_parts_each_suite_and_no_tuned_cec_function_is_reported():
    assert sorted(held_out("gtop")) == ["Cassini2", "GTOC1", "Messenger", "MessengerFull"]
    reported = {name for call in design.calls(suites=["cec2017"]) for name in call.design.functions}
    assert reported == {f"f{number}" for number in range(4, 31, 2)}


def test_a_contest_keeps_each_budgets_own_final_values_and_makes_a_page_alone(tmp_path):
    calls = design.calls(trials=1, suites=["gtop"], solvers=["guided", "ARRDE"], functions=["Cassini1"])
    frames, facts = compare_rows.run_compare(calls, Plan(None))
    finals, task = frames["finals"].set_index(["solver", "budget"]), SUITES["gtop"].make("Cassini1", 0, 1)
    assert finals.loc["ARRDE"].index.tolist() == [2_000, 20_000, 4_000, 40_000]
    alone = run_trial(PEERS["ARRDE"], task, 4_000, 1e-8, finals.seed["ARRDE", 4_000])
    assert finals.value["ARRDE", 4_000] == alone["best"]
    Folder(tmp_path, "compare", COMPARE.files, False).save(frames, **facts)
    chances, _ = COMPARE.write(tmp_path)
    assert chances.rows[0][:3] == ["tuned on", "2,000", "ARRDE"]
    assert float(chances.rows[0][4][:4]) == (finals.value["guided", 2_000] < alone["best"])


def test_cec_ranks_count_a_failure_as_last_and_leave_variants_out():
    values = {"guided": [1, 1, 9], "ARRDE": [2, 2, 2], "L-SHADE": [0, np.nan, np.nan], "no-groups": [1, 5, 5]}
    finals = pd.concat(rows_of("cec2017", name, "f12", budget=9, value=each) for name, each in values.items())
    ranks, parts, _ = compare_tables(None, None, finals)
    found = {line[1]: [float(cell[:4]) for cell in line[3:]] for line in ranks.rows}
    assert found == {"guided": [1, 1, 2], "ARRDE": [2, 2, 1], "L-SHADE": [3, 3, 3]}
    assert parts.rows[0][3].startswith("0.56")

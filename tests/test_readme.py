"""Each figure in the README's findings is computed here from its own rows."""

import re
from pathlib import Path

from repro.benchmarking.comparison.contests import cec_ranks, gtop_chances
from repro.benchmarking.comparison.measures import bbob_rows, ratio_to_published_ssde, share
from repro.experiments.folder import load_rows
from repro.replication.paper1.measures import agreement, gain, method_counts, published_speed_up
from repro.replication.paper1.readings import READINGS
from repro.replication.paper1.sections import placed_rows
from repro.replication.parity.tables import load_findings, summarise
from repro.validation.audit.report import outcome
from repro.validation.audit.trials import diagnoses
from repro.validation.diagnosis import PLACES

ROOT = Path(__file__).parents[1]
REPORTS = ROOT / "reports"


def papers():
    plain, translated, _ = placed_rows(REPORTS).values()
    both = [
        " and ".join(f"{gain(rows, each)[0].value:.2f}" for each in READINGS) for rows in (plain, translated)
    ]
    text, fitted = (agreement(method_counts(plain, each), each) for each in READINGS)
    yield f"matches {text.agreeing} of {text.problems} printed counts as the text reads, and {fitted.agreeing} under"
    yield f"{both[0]} times as fast as DE"
    yield f"(the paper: {published_speed_up(list(method_counts(plain, 'DE')))[0].value:.2f})"
    yield f"{both[1]} times as fast once the same problems are translated"


def parity():
    found = summarise(load_rows(REPORTS / "parity", "exact"), load_findings(REPORTS / "parity"))
    yield f"{found.equivalent} of {found.equivalent + found.different + found.inconclusive} are equivalent"


def guided():
    rows = load_rows(REPORTS / "compare")
    yield f"needs {ratio_to_published_ssde(rows, 'moved', 'guided')[0].value:.3f} of the published SSDE's"
    yield f"({ratio_to_published_ssde(rows, 'rotated', 'guided')[0].value:.3f} with the problems rotated too)"
    on_bbob = bbob_rows(rows, 10)
    shares = {name: (trials["trial"].nunique(), share(trials, 500).value) for name, trials in on_bbob.items()}
    instances, ours = shares.pop("guided")
    yield f"On {instances} instances it reaches {ours:.3f} of BBOB's targets at D=10 in 500 × D evaluations"
    yield f"the best peer reaches {max(value for count, value in shares.values() if count == instances):.3f}"
    yield "on {} of them, reaches {:.3f}".format(*shares["lq-CMA-ES"])
    finals = load_rows(REPORTS / "compare", "finals")
    chances = gtop_chances(finals, tuned=False)
    for times in (1, 2):
        values = [each.value for key, each in chances.items() if key[2] == times]
        yield f"of {min(values):.2f} to {max(values):.2f}"
    ranks = cec_ranks(finals[(finals["suite"] == "cec2017") & (finals["dim"] == 30)])
    ours, theirs = ranks.pop("guided").value, min(each.value for each in ranks.values())
    yield f"CEC 2017's held-out functions at D=30 its mean rank is {ours:.2f} and the best peer's {theirs:.2f}"


def audit():
    found = [outcome(each) for each in diagnoses(load_rows(REPORTS / "audit")).values()]
    yield f"{sum(each in PLACES for each in found)} of {len(found)} favour"


def test_each_figure_is_what_its_rows_give_and_none_goes_unchecked():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rest = " ".join(readme.partition("## Findings")[2].partition("\n## ")[0].split())
    for phrase in (*papers(), *parity(), *guided(), *audit()):
        rest, found = re.subn(rf"(?<![\d.]){re.escape(phrase)}(?!\d)", "", rest)
        assert found == 1, phrase
    assert re.findall(r"\S*\d\S*", rest) == []

"""Which problems the guided search may be tuned on. No setting of it may be chosen by a result on any other.

| Suite | Tuned on | Reported |
| --- | --- | --- |
| GTOP | Every other trajectory, in order of dimension; and Tandem's other sequences | The rest |
| CEC 2017 | The odd functions | The even ones |
| BBOB, COCO's other suites | Instances 101 to 130 | Instances 1 to 15 |
| The paper's, CEC 2006 | Other optima and seeds | Those of seed 0 |
| Curve fits | `fits.TUNED` | `fits.HELD_OUT` |
| CEC 2014, CEC 2022 | Nothing | All |
"""

from repro.problems import SUITES, fits

TUNED = {
    "gtop": ("Cassini1", "Sagas", "Tandem", "Rosetta"),
    "cec2017": tuple(f"f{number}" for number in range(1, 30, 2)),
    "fits-10": tuple(fits.TUNED),
    "fits-1000": tuple(fits.TUNED),
}


def held_out(suite: str) -> tuple[str, ...]:
    return tuple(name for name in SUITES[suite].functions if name not in TUNED.get(suite, ()))

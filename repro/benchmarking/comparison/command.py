from typing import Annotated, Any

from typer import Option

from repro.experiments.options import Functions, Options, OwnTrials, chosen, with_options

Suites = Annotated[str | None, Option(help="Such as moved,bbob,cec2006.", show_default="all")]
Solvers = Annotated[str | None, Option(help="Such as guided,SLSQP,batch-16.", show_default="all")]
Dims = Annotated[str | None, Option(help="BBOB's dimensions, from 2 to 100.", show_default="5,10,20")]


@with_options()
def compare(
    options: Options,
    trials: OwnTrials = None,
    suites: Suites = None,
    solvers: Solvers = None,
    functions: Functions = None,
    dims: Dims = None,
) -> None:
    """The guided search beside other libraries' optimisers (up to two hours of one core)."""
    from repro.benchmarking.comparison import design
    from repro.benchmarking.comparison.page import COMPARE
    from repro.benchmarking.comparison.rows import run_compare

    if (trials or 0) > 100 or options.seed > 1_000_000:
        raise ValueError("BBOB's instances allow at most 100 for --trials, and 1,000,000 for --seed")
    picked: dict[str, Any] = {
        "suites": chosen("suite", suites, design.EVERY_SUITE),
        "solvers": chosen("solver", solvers, design.SOLVERS),
        "functions": chosen("function", functions, design.EVERY_FUNCTION),
        "dims": design.BBOB_DIMS if dims is None else _dimensions(dims),
    }
    given = zip(picked, (suites, solvers, functions, dims), strict=True)
    narrowed = {name: ",".join(map(str, picked[name])) for name, text in given if text is not None}
    calls = design.calls(options.seed, trials, **picked)
    with options.running(COMPARE, trials is None and not narrowed, trials=trials, **narrowed) as run:
        frames, facts = run_compare(calls, run.plan)
        run.publish(frames, **facts, guided=design.guided_code())


def _dimensions(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not words or not all(word.isdecimal() and 2 <= int(word) <= 100 for word in words):
        raise ValueError(f"--dims must be whole numbers from 2 to 100, such as 5,10; not {text!r}")
    return sorted({int(word) for word in words})

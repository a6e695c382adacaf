"""Loops that keep nothing: a counter, and the same counter raised in subgoals."""

from benches.case import Case, Language, Run, program_with, require

FIRINGS_A_SUBGOAL = 3


def counter(limit: int) -> Case:
    def check(run: Run) -> None:
        require(run.output == [str(limit)] and run.firings == limit, f"{run.firings} firings reached {run.output}")

    source = program_with("counter", lambda: [("counter", {"value": 0, "limit": limit})])
    return Case(f"counter-{limit}", source, check, show="counter")


def subgoals(firings: int) -> Case:
    limit = firings // FIRINGS_A_SUBGOAL

    def check(run: Run) -> None:
        require(run.output == [str(limit)], f"the counter reached {run.output}")
        require(run.firings == FIRINGS_A_SUBGOAL * limit + 1, f"{run.firings} firings for {limit} subgoals")

    source = program_with("subgoals", lambda: [("counter", {"value": 0, "limit": limit})])
    return Case(f"subgoals-{firings}", source, check, languages=(Language.RUMINATE,))

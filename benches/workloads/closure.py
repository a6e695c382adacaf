"""All paths over a chain of nodes."""

from itertools import combinations

from benches.case import Case, Run, program_with, require


def closure(nodes: int) -> Case:
    def check(run: Run) -> None:
        pairs = [f"{first} {last}" for first, last in combinations(range(nodes), 2)]
        require(sorted(run.output) == sorted(pairs), f"the {len(run.output)} paths are not the {len(pairs)} pairs")

    source = program_with("closure", lambda: (("edge", {"from": node, "to": node + 1}) for node in range(nodes - 1)))
    return Case(f"closure-{nodes}", source, check, show="closure")

"""The shape of a table of benchmarks, and of the targets that it is held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benches.bench import Bench
from benches.case import Case


@dataclass(frozen=True)
class Target:
    goal: str
    measured: str
    met: bool


def at_least(what: str, ratio: float, bound: float) -> Target:
    return Target(f"{what}: at least {bound:g}×", f"{ratio:.2f}×", ratio >= bound)


def at_most(what: str, ratio: float, bound: float) -> Target:
    return Target(f"{what}: at most {bound:g}×", f"{ratio:.2f}×", ratio <= bound)


@dataclass(frozen=True)
class Row:
    """The cells that follow a workload's name. `speed` is the peer's time over Ruminate's."""

    cells: Sequence[str | float]
    targets: Sequence[Target] = ()
    speed: float | None = None


@dataclass(frozen=True)
class Workload:
    """`cases` are those whose inputs `--write-inputs` writes."""

    name: str
    measure: Callable[[Bench], Row]
    cases: Sequence[Case] = ()


@dataclass(frozen=True)
class Suite:
    """If `mean_speed` is given, the speeds must reach that geometric mean, and none may be under 1."""

    name: str
    title: str
    columns: Sequence[str]
    workloads: Sequence[Workload]
    mean_speed: float | None = None
    needs_checkout: bool = False

    def targets(self, rows: Sequence[Row]) -> list[Target]:
        targets = [target for row in rows for target in row.targets]
        speeds = [row.speed for row in rows if row.speed]
        if not (self.mean_speed and speeds):
            return targets
        scope = f"{self.title}, {len(speeds)} of {len(self.workloads)} workloads"
        mean = at_least(f"{scope}, geometric mean of the speeds", geometric_mean(speeds), self.mean_speed)
        return [mean, at_least(f"{scope}, the lowest speed", min(speeds), 1), *targets]

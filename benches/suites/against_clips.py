"""Four classic workloads. Both engines are timed from reading the file to the end of the run."""

from benches.bench import Bench
from benches.case import Case
from benches.suite import Row, Suite, Workload, at_most
from benches.workloads.closure import closure
from benches.workloads.counter import counter
from benches.workloads.manners import manners
from benches.workloads.waltz import waltz


def compare(name: str, case: Case, must_be_smaller: bool = False) -> Workload:
    def measure(bench: Bench) -> Row:
        ours, theirs = bench.ruminate(case), bench.clips(case)
        speed = theirs.total / ours.total
        cells: list[str | float] = [
            ours.total,
            theirs.total,
            f"{speed:.2f}×",
            ours.peak_megabytes,
            theirs.peak_megabytes,
        ]
        if not must_be_smaller:
            return Row(cells, speed=speed)
        return Row(
            cells, [at_most(f"{name}, peak memory over CLIPS's", ours.peak_megabytes / theirs.peak_megabytes, 1)], speed
        )

    return Workload(name, measure, [case])


SUITE = Suite(
    "clips",
    "Against CLIPS",
    ["Ruminate, s", "CLIPS, s", "Speed", "Ruminate, MB", "CLIPS, MB"],
    [
        compare("counter", counter(1_000_000)),
        compare("closure", closure(500), must_be_smaller=True),
        compare("manners", manners(128)),
        compare("waltz", waltz(50)),
    ],
    mean_speed=3,
)

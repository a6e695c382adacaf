"""Learned rules pile up, so neither a firing nor the loading of a rule may cost more as they do."""

from benches.bench import Bench
from benches.suite import Row, Suite, Workload, at_least, at_most
from benches.workloads.growth import SHAPES, growth

# Not multiples of the number of rules, or k would end where it began.
FIRINGS = 500_003
CLIPS_FIRINGS = 10_003


def firing(shape: str) -> Workload:
    name = f"growth-{shape}"
    cases = [growth(shape, rules, FIRINGS) for rules in (1_000, 100_000)]

    def measure(bench: Bench) -> Row:
        few, many = map(bench.ruminate, cases)
        clips = bench.clips(growth(shape, 1_000, CLIPS_FIRINGS))
        costs = [run.microseconds_a_firing for run in (few, many, clips)]
        target = at_most(f"{name}, a firing among 100,000 rules over one among 1,000", costs[1] / costs[0], 2)
        return Row([SHAPES[shape], *costs, many.peak_megabytes], [target])

    return Workload(name, measure, cases)


def loading() -> Workload:
    cases = [growth("a", rules, 1) for rules in (10_000, 100_000)]

    def measure(bench: Bench) -> Row:
        few, many = (bench.ruminate(case).total for case in cases)
        clips = bench.clips(cases[0]).total
        targets = [
            at_most("loading, 100,000 rules over 10,000", many / few, 15),
            at_least("loading, speed beside CLIPS at 10,000 rules", clips / few, 10),
        ]
        return Row([few, many, clips], targets)

    return Workload("loading", measure, cases)


FIRING = Suite(
    "growth",
    "A firing among many rules",
    ["Shape", "1,000 rules, µs", "100,000 rules, µs", "CLIPS at 1,000, µs", "100,000 rules, MB"],
    [firing(shape) for shape in SHAPES],
)
LOADING = Suite("loading", "Loading rules", ["10,000 rules, s", "100,000 rules, s", "CLIPS at 10,000, s"], [loading()])

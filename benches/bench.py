"""Repeated, checked measurements of a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from benches.case import Case, Language, Run
from benches.engines import Engines


def typical(runs: Sequence[Run]) -> Run:
    """The median of each figure, over runs that did the same work."""
    return replace(
        runs[0],
        load=median(run.load for run in runs),
        run=median(run.run for run in runs),
        peak_megabytes=median(run.peak_megabytes for run in runs),
    )


@dataclass(frozen=True)
class Bench:
    engines: Engines
    inputs: Path
    repeats: int
    soar_checkout: Path | None

    def ruminate(self, case: Case) -> Run:
        program, show = case.write(self.inputs, Language.RUMINATE), case.show_file(Language.RUMINATE)
        run = self.repeat(lambda: self.engines.ruminate([program]))
        # Runs are deterministic, so an untimed one shows the answer of the timed ones.
        case.check(replace(run, output=self.engines.ruminate([program, show]).output) if show else run)
        return run

    def clips(self, case: Case) -> Run:
        program, show = case.write(self.inputs, Language.CLIPS), case.show_file(Language.CLIPS)
        run = self.repeat(lambda: self.engines.peer("run_clips", [program, show] if show else [program]))
        case.check(run)
        return run

    def repeat(self, once: Callable[[], Run]) -> Run:
        return typical([once() for _ in range(self.repeats)])

"""Measures a peer from inside its process, so that Python's own start-up time and memory are left out."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found, f"the kernel does not report {field}"
    return int(found[1]) / 1024


class Meter:
    """Make one when the engine is ready, before it has read the program."""

    def __init__(self) -> None:
        self.baseline = megabytes("VmRSS")
        self.figures: dict[str, float] = {}

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.process_time()
        yield
        self.figures[stage] = time.process_time() - start
        self.figures["peak_megabytes"] = megabytes("VmHWM") - self.baseline

    def save(self, path: Path, **counts: int) -> None:
        path.write_text(json.dumps(self.figures | counts))

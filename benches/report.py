"""Markdown tables."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from benches.suite import Target


def cell(value: str | float) -> str:
    if isinstance(value, str):
        return " ".join(value.split()).replace("|", "\\|")
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    lines = [f"| {' | '.join(map(cell, row))} |" for row in [columns, *rows]]
    lines.insert(1, "|---" * len(columns) + "|")
    return f"### {title}\n\n" + "\n".join(lines) + "\n"


def targets_table(targets: Iterable[Target]) -> str:
    rows = ([target.goal, target.measured, "met" if target.met else "**missed**"] for target in targets)
    return table("Targets", ["Target", "Measured", "Verdict"], rows)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}"

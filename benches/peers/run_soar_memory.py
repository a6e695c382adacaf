"""Times Soar's episodic or semantic memory. The measured part is saved as `run`, and its repeats as `decisions`."""

import argparse
from pathlib import Path

from benches.case import PROGRAMS
from benches.peers.meter import Meter
from benches.peers.run_soar import Soar

QUERIES = 20
BATCH = 1_000


def tick(soar: Soar, meter: Meter, size: int) -> int:
    with meter.timing("load"):
        soar.command(f'source "{PROGRAMS / "episodes.soar"}"')
    with meter.timing("run"):
        soar.command(f"run {size} --decision")
    return size


def store(soar: Soar, meter: Meter, size: int) -> int:
    soar.command("epmem --set learning on")
    soar.command("epmem --set trigger dc")
    tick(soar, meter, size)
    print(soar.command("epmem --stats time"))
    return size


def ask(soar: Soar, meter: Meter, program: str, memory: str) -> int:
    soar.command(f'source "{PROGRAMS / program}"')
    soar.command("run 2 --decision")
    before = int(soar.command(f"{memory} --stats queries"))
    with meter.timing("run"):
        soar.command(f"run {QUERIES} --decision")
    return int(soar.command(f"{memory} --stats queries")) - before


def recall(soar: Soar, meter: Meter, size: int) -> int:
    store(soar, meter, size)
    soar.command("epmem --set trigger none")
    queries = ask(soar, meter, "episodes.query.soar", "epmem")
    print(soar.command("epmem --stats qry-card"))
    return queries


def know(soar: Soar, meter: Meter, size: int) -> int:
    soar.command("smem --enable")
    with meter.timing("load"):
        for first in range(0, size, BATCH):
            concepts = (f"(<c{n}> ^a {n % 2} ^b {(n + 1) % 2})" for n in range(first, min(size, first + BATCH)))
            soar.command(f"smem --add {{{' '.join(concepts)}}}")
    queries = ask(soar, meter, "frames.query.soar", "smem")
    print(soar.command("smem --stats edges"))
    soar.command("run 2 --phase")
    print("failure" if "^failure" in soar.command("print --depth 2 L1") else "success")
    return queries


def main() -> None:
    tasks = {task.__name__: task for task in (tick, store, recall, know)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="where to write the measurements")
    parser.add_argument("task", choices=tasks)
    parser.add_argument("size", type=int, help="how many episodes or concepts")
    arguments = parser.parse_args()
    soar = Soar()
    meter = Meter()
    repeats = tasks[arguments.task](soar, meter, arguments.size)
    meter.save(arguments.figures, firings=soar.count("production firings"), decisions=repeats)


if __name__ == "__main__":
    main()

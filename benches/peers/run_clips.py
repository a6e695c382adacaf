"""Runs one program on CLIPS. What it prints goes to standard output."""

import argparse
from pathlib import Path

import clips

from benches.peers.meter import Meter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="where to write the measurements")
    parser.add_argument("program")
    parser.add_argument("show", nargs="?", help="rules that print the answer after the timed run")
    arguments = parser.parse_args()
    environment = clips.Environment()
    meter = Meter()
    with meter.timing("load"):
        environment.load(arguments.program)
        environment.reset()
    with meter.timing("run"):
        firings = environment.run()
    meter.save(arguments.figures, firings=firings)
    if arguments.show:
        environment.load(arguments.show)
        environment.run()


if __name__ == "__main__":
    main()

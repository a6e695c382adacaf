"""Runs one agent on Soar. What it writes goes to standard output."""

import argparse
import re
from pathlib import Path
from typing import Any

import soar_sml

from benches.peers.meter import Meter

NO_LISTENER = 0


class Soar:
    """An agent with its trace and timers off, in a kernel that opens no port."""

    def __init__(self) -> None:
        self.kernel: Any = soar_sml.Kernel.CreateKernelInCurrentThread(True, NO_LISTENER)
        self.agent: Any = self.kernel.CreateAgent("bench")
        self.command("trace 0")
        self.command("soar timers off")

    def command(self, line: str) -> str:
        reply: str = self.agent.ExecuteCommandLine(line)
        if not self.agent.GetLastCommandLineResult():
            raise SystemExit(f"{line}: {reply}")
        return reply

    def count(self, what: str) -> int:
        found = re.search(rf"(\d+) {what} \(", self.command("stats"))
        assert found, f"Soar's statistics do not count {what}"
        return int(found[1])

    def echo_writes(self) -> None:
        self.agent.RegisterForPrintEvent(soar_sml.smlEVENT_PRINT, lambda _id, _data, _agent, text: print(text), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="where to write the measurements")
    parser.add_argument("agent")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--decisions", type=int)
    parser.add_argument("--echo", action="store_true", help="pass on what the agent writes, which slows it")
    arguments = parser.parse_args()
    soar = Soar()
    meter = Meter()
    with meter.timing("load"):
        soar.command(f'source "{arguments.agent}"')
    soar.command("trace 0")
    soar.command(f"decide set-random-seed {arguments.seed}")
    if arguments.echo:
        soar.echo_writes()
    with meter.timing("run"):
        soar.command(f"run {arguments.decisions} --decision" if arguments.decisions else "run")
    halted = soar.agent.GetRunState() == soar_sml.sml_RUNSTATE_HALTED
    meter.save(
        arguments.figures, firings=soar.count("production firings"), decisions=soar.count("decisions"), halted=halted
    )


if __name__ == "__main__":
    main()

"""Runs one program on one engine, in a process of its own."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benches.case import Run, RunError, require
from benches.install import ROOT, peers_python

Arguments = Sequence[str | Path]

# A child of Python inherits Python's peak memory, so Ruminate is started by a small program that reports it.
GNU_TIME = "/usr/bin/time"


@dataclass(frozen=True)
class Engines:
    binary: Path
    timeout: float

    def ruminate(self, arguments: Arguments) -> Run:
        with tempfile.NamedTemporaryFile("r") as peak:
            timed: Arguments = [GNU_TIME, "--quiet", "--format=%M", f"--output={peak.name}"]
            done = self.execute([*timed, self.binary, "run", *arguments, "--json"])
            # Warnings may stand before the error.
            failure = f"Ruminate failed: {done.stderr[max(done.stderr.find('error:'), 0) :].strip()[:300]}"
            require(done.stdout.startswith("{"), failure)
            result = json.loads(done.stdout)
            require(result["stop"] not in ("error", "failed"), failure)
            return Run(
                load=result["seconds"]["load"],
                run=result["seconds"]["run"],
                peak_megabytes=int(peak.read()) / 1024,
                firings=result["firings"],
                decisions=result["decisions"],
                halted=result["stop"] == "halted",
                output=result["output"],
            )

    def peer(self, script: str, arguments: Arguments) -> Run:
        """Runs a module of `benches.peers`, which saves its `Meter` to the file that it is given first."""
        with tempfile.NamedTemporaryFile("r") as figures:
            done = self.execute([peers_python(), "-m", f"benches.peers.{script}", figures.name, *arguments])
            require(done.returncode == 0, f"{script} failed: {done.stderr.strip()[-300:]}")
            return Run(**json.load(figures), output=[line for line in done.stdout.splitlines() if line.strip()])

    def execute(self, command: Arguments) -> subprocess.CompletedProcess[str]:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True, start_new_session=True
        ) as process:
            try:
                output, errors = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                raise RunError(f"no end in {self.timeout:g} s") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

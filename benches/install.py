"""Gets the engines ready: the peers in a virtual environment, and Ruminate's release build."""

import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / "target" / "benches"


@cache
def peers_python() -> Path:
    """The interpreter that has the peers. They are installed on first use, and again when their versions change."""
    requirements = Path(__file__).with_name("requirements.txt")
    folder = SCRATCH / "venv"
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not (python.exists() and installed.exists() and installed.read_text() == requirements.read_text()):
        venv.create(folder, clear=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", "--requirement", str(requirements)]
        subprocess.run(install, check=True, stdout=sys.stderr)
        installed.write_text(requirements.read_text())
    return python


def build_ruminate() -> Path:
    subprocess.run(["cargo", "build", "--release", "--target-dir", "target"], check=True, cwd=ROOT)
    return ROOT / "target" / "release" / "ruminate"

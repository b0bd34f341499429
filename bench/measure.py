"""Time and peak memory of a whole command."""

import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

SAMPLE_SECONDS = 0.002


class WorkloadError(Exception):
    """A command failed or printed the wrong thing, so its figures would mean nothing."""


@dataclass(frozen=True)
class Run:
    seconds: float
    output: bytes


def require_success(command: Sequence[str], status: int) -> None:
    if status != 0:
        raise WorkloadError(f"status {status} from {shlex.join(command)}")


def timed_run(command: Sequence[str], folder: Path, stderr: BinaryIO | None = None) -> Run:
    output = folder / "stdout"
    with output.open("wb") as sink:
        start = time.perf_counter()
        status = subprocess.call(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sink, stderr=stderr)
        seconds = time.perf_counter() - start
    require_success(command, status)
    return Run(seconds, output.read_bytes())


def tree_bytes(pid: int) -> int:
    """The proportional set size of a process and its descendants, in which a page they share counts once."""
    process = Path("/proc", str(pid))
    try:
        lines = (process / "smaps_rollup").read_text().splitlines()
        children = [child for task in (process / "task").iterdir() for child in (task / "children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return 0  # It has just ended.
    own = sum(1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:"))
    return own + sum(tree_bytes(int(child)) for child in children)


def own_peak_bytes(pid: int) -> int:
    """The most that a process has had resident so far. Its children do not count."""
    lines = Path("/proc", str(pid), "status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def peak_bytes(command: Sequence[str], folder: Path, size_of: Callable[[int], int] = tree_bytes) -> int:
    """Sampling slows the command, so this is a run of its own."""
    peak = 0
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            peak = max(peak, size_of(child.pid))
            time.sleep(SAMPLE_SECONDS)
    require_success(command, child.returncode)
    if peak == 0:
        raise WorkloadError("cannot measure memory: /proc has no smaps_rollup or no lists of children")
    return peak

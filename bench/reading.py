"""`tacho report` on callgrind's files, beside callgrind_annotate."""

import json
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import WorkloadError, timed_run
from suite import Workload
from synthetic import write_distinct, write_repetitive
from table import Table, figure

SPEED = Table(("file MB", "tacho s", "read MB/s", "tacho MB", "annotate s", "annotate/tacho", "annotate/drop-in"))
SCALING = Table(("small s", "10 times s", "ratio"))
VIEWS = ("flat", "graph", "tree", "lines", "objects", "threads")
SMALL_FUNCTIONS = 5000


@dataclass(frozen=True)
class Bench:
    tacho: Path
    folder: Path
    repeats: int
    quick: bool

    def report(self, path: Path, *options: str) -> tuple[str, ...]:
        return (str(self.tacho), "report", *options, str(path))

    def best_seconds(self, command: Sequence[str]) -> float:
        return min(timed_run(command, self.folder).seconds for _ in range(self.repeats))

    def check_total(self, path: Path, expected: int) -> int:
        """Returns the peak resident bytes of the run that checked it."""
        peak = self.folder / "peak"
        # A child of Python would start with Python's own peak.
        command = ("/usr/bin/time", "--format=%M", f"--output={peak}", *self.report(path, "--json"))
        total = json.loads(timed_run(command, self.folder).output)["totals"]["Ir"]
        if total != expected:
            raise WorkloadError(f"tacho read a total of {total} from {path.name}, and not {expected}")
        return 1024 * int(peak.read_text())


def print_speed(bench: Bench, name: str, path: Path, total: int, with_peer: bool) -> None:
    peak = bench.check_total(path, total)
    ours = bench.best_seconds(bench.report(path))
    reading = bench.best_seconds(bench.report(path, "--limit", "1"))
    theirs = bench.best_seconds(("callgrind_annotate", "--auto=no", str(path))) if with_peer else None
    drop_in = (str(bench.tacho), "callgrind_annotate", "--auto=no", str(path))
    megabytes = path.stat().st_size / 1e6
    SPEED.print_row(
        name,
        figure(megabytes, 1),
        figure(ours, 3),
        figure(megabytes / reading, 0),
        figure(peak / 1e6, 0),
        figure(theirs, 2),
        figure(theirs / ours if theirs else None, 0),
        figure(theirs / bench.best_seconds(drop_in) if theirs else None, 0),
    )


def print_real_file(bench: Bench, workload: Workload) -> None:
    """Callgrind takes a minute to write the file, so it is kept, and a quick run uses it only if it is there."""
    path = bench.folder / f"{workload.name}.callgrind"
    if not path.exists():
        if bench.quick:
            return
        unfinished = path.with_suffix(".unfinished")
        callgrind = ("valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", f"--callgrind-out-file={unfinished}")
        subprocess.run((*callgrind, *workload.command), cwd=bench.folder, stdout=subprocess.DEVNULL, check=True)
        unfinished.rename(path)
    total = int(re.findall(rb"^totals: (\d+)", path.read_bytes(), re.MULTILINE)[0])
    print_speed(bench, workload.name, path, total, with_peer=True)


def print_long_files(bench: Bench) -> None:
    path = bench.folder / "long.callgrind"
    try:
        for megabytes in (20, 200) if bench.quick else (20, 200, 2000):
            total = write_repetitive(path, megabytes * 10**6)
            print_speed(bench, "few functions", path, total, with_peer=megabytes == 20 and not bench.quick)
    finally:
        path.unlink(missing_ok=True)


def print_scaling(bench: Bench) -> None:
    paths = bench.folder / "small.callgrind", bench.folder / "large.callgrind"
    for path, functions in zip(paths, (SMALL_FUNCTIONS, 10 * SMALL_FUNCTIONS), strict=True):
        bench.check_total(path, write_distinct(path, functions))
    print(f"\nEach view, on {SMALL_FUNCTIONS} functions and on ten times as many, with no line repeated")
    SCALING.print_headings()
    for view in VIEWS:
        small, large = (bench.best_seconds(bench.report(path, "--view", view)) for path in paths)
        SCALING.print_row(view, figure(small, 3), figure(large, 3), figure(large / small, 1))


def print_read_tables(bench: Bench, workload: Workload) -> None:
    print("\ntacho report on callgrind files")
    SPEED.print_headings()
    print_real_file(bench, workload)
    print_long_files(bench)
    print_scaling(bench)
    print(f"Time: the whole command, best of {bench.repeats}, beside callgrind_annotate --auto=no.")
    print("Drop-in: tacho callgrind_annotate --auto=no.")
    print("Read MB/s: the same command with --limit 1, which reads and analyses everything but prints one row.")
    print("Memory: the peak resident size, in a separate run that also checked the file's total.")

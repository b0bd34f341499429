"""`tacho record --fpe` beside the native run and the ptrace sampler, with no exceptions and with millions."""

import json
import subprocess
from statistics import geometric_mean

from counting import PROFILE, Bench
from measure import WorkloadError, timed_run
from suite import SOURCES, Workload
from table import Table, figure

TABLE = Table(("native s", "ptrace", "--fpe", "--fpe/ptrace", "  counted"))
# By name: the threads, and the divisions for each one by zero.
RAISERS = {"1,000 raised": (1, 200_000), "2 million": (1, 100), "200 million": (1, 1), "two threads": (2, 1)}


def count_exceptions(bench: Bench) -> int:
    report = json.loads(subprocess.check_output([bench.tacho, "report", "--json", bench.folder / PROFILE]))
    return sum(report["totals"][f"fpe_{kind}"] for kind in ("invalid", "divide", "overflow", "underflow"))


def measure(bench: Bench, name: str, command: tuple[str, ...]) -> tuple[float, ...]:
    """Prints a row, and gives its ratios."""
    sampled, trapped = (
        (str(bench.tacho), "record", flag, "-q", "-o", PROFILE, "--", *command)
        for flag in ("--sampler=ptrace", "--fpe")
    )
    with (bench.folder / "stderr").open("wb") as sink:
        if timed_run(command, bench.folder).output != timed_run(trapped, bench.folder, sink).output:
            raise WorkloadError(f"{name} printed something else under tacho")
    counted = count_exceptions(bench)
    native, ptrace, fpe = bench.best_seconds(command, sampled, trapped)
    ratios = ptrace / native, fpe / native, fpe / ptrace
    TABLE.print_row(name, *(figure(value, 2) for value in (native, *ratios)), f"{counted:,}")
    return ratios


def print_fpe_table(bench: Bench, chosen: list[Workload]) -> None:
    print("\ntacho record --fpe")
    TABLE.print_headings()
    rows = [measure(bench, workload.name, workload.command) for workload in chosen]
    TABLE.print_row("geometric mean", "", *(figure(geometric_mean(column), 2) for column in zip(*rows, strict=True)))
    build = ["gcc", "-g", "-O2", "-pthread", str(SOURCES / "exceptions.c"), "-o", "exceptions"]
    subprocess.run(build, cwd=bench.folder, check=True)
    for name, (threads, period) in RAISERS.items():
        measure(bench, name, ("./exceptions", str(threads), str(period)))
    print(
        f"Times are ratios to native, of the whole command, best of {bench.repeats}.\n"
        "The last rows are a loop that divides by zero that often, and the last of them in two threads at once."
    )

"""`tacho record --calls` beside the native run, `tacho count` and a build with -pg."""

import json
import subprocess
from statistics import geometric_mean

from counting import PROFILE, Bench
from measure import WorkloadError, timed_run
from suite import Workload
from table import Table, figure

TABLE = Table(("native s", "--calls", "count", "-pg", "own code %"))


def build_for_gprof(bench: Bench, workload: Workload) -> tuple[str, ...]:
    program = f"./{workload.name}-pg"
    subprocess.run([*workload.build, "-pg", "-o", program], cwd=bench.folder, check=True)
    return (program, *workload.command[1:])


def own_percent(bench: Bench) -> float:
    report = json.loads(subprocess.check_output([bench.tacho, "report", "--json", bench.folder / PROFILE]))
    own = sum(row["inclusive"]["cpu"] for row in report["rows"] if row["object"] == "[tacho]")
    return float(100 * own / report["totals"]["cpu"])


def measure(bench: Bench, workload: Workload) -> list[float]:
    """Prints a row, and gives its ratios to native."""
    recorded = (str(bench.tacho), "record", "--calls", "-q", "-o", PROFILE, "--", *workload.command)
    if timed_run(workload.command, bench.folder).output != timed_run(recorded, bench.folder).output:
        raise WorkloadError(f"{workload.name} printed something else under tacho")
    own = own_percent(bench)
    rebuilt = [build_for_gprof(bench, workload)] if workload.build else []
    native, *others = bench.best_seconds(workload.command, recorded, bench.counted(*workload.command), *rebuilt)
    ratios = [seconds / native for seconds in others]
    calls, count, gprof = (*ratios, None)[:3]
    TABLE.print_row(workload.name, *(figure(value, 2) for value in (native, calls, count, gprof)), figure(own, 0))
    return ratios


def print_mean(name: str, rows: list[list[float]]) -> None:
    if rows:
        TABLE.print_row(name, "", *(figure(geometric_mean(column), 2) for column in zip(*rows, strict=True)))


def print_calls_table(bench: Bench, chosen: list[Workload]) -> None:
    print("\ntacho record --calls")
    TABLE.print_headings()
    rows = [measure(bench, workload) for workload in chosen]
    print_mean("geometric mean", [ratios[:2] for ratios in rows])
    print_mean("those with -pg", [ratios for ratios, workload in zip(rows, chosen, strict=True) if workload.build])
    print(
        f"Times are ratios to native, of the whole command, best of {bench.repeats}.\n"
        "-pg: the program built again with that flag, which counts no calls within libraries.\n"
        "Own code: the share of CPU time that the profile shows as tacho's."
    )

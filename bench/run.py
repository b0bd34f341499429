"""Measures tacho beside the native run, perf and callgrind, on real programs."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import calling
import counting
import exceptions
import merging
import reading
import recording
import viewing
from measure import WorkloadError
from suite import prepare, workloads


def print_machine() -> None:
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(line.partition(": ")[2] for line in cpuinfo if line.startswith("model name"))
    print(f"Machine: {model}, {len(os.sched_getaffinity(0))} cores.")


def main() -> None:
    available = {workload.name: workload for workload in workloads()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=f"default: {' '.join(available)}")
    parser.add_argument(
        "--only",
        choices=("record", "calls", "fpe", "count", "read", "merge", "view"),
        help="print one table (default: all)",
    )
    parser.add_argument(
        "--quick", action="store_true", help="leave out what takes minutes: callgrind, the 2 GB file, 1,024 ranks"
    )
    parser.add_argument("--repeats", type=int, default=3, help="timed runs, tripled for record (default: 3)")
    parser.add_argument("--tacho", type=Path, default=Path("build/tacho"), help="default: %(default)s")
    parser.add_argument("--folder", type=Path, default=Path("build/bench"), help="where to run (default: %(default)s)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in available]:
        parser.error(f"no workload named {unknown[0]}; there are: {' '.join(available)}")
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")

    chosen = [available[name] for name in options.names or available]
    tacho, folder = options.tacho.resolve(), options.folder.resolve()
    prepare(chosen, folder)
    print_machine()
    if options.only in (None, "record"):
        recording.print_record_table(recording.Bench(tacho, folder, options.repeats), chosen)
    if options.only in (None, "calls"):
        calling.print_calls_table(counting.Bench(tacho, folder, options.repeats, with_callgrind=False), chosen)
    if options.only in (None, "fpe"):
        exceptions.print_fpe_table(counting.Bench(tacho, folder, options.repeats, with_callgrind=False), chosen)
    if options.only in (None, "count"):
        counting.print_count_table(counting.Bench(tacho, folder, options.repeats, not options.quick), chosen)
    if options.only in (None, "read"):
        reading.print_read_tables(reading.Bench(tacho, folder, options.repeats, options.quick), available["cc1"])
    if options.only in (None, "merge"):
        merging.print_merge_table(tacho, folder, available["solver"], options.quick)
    if options.only in (None, "view"):
        viewing.print_view_table(viewing.Bench(tacho, folder, options.repeats), available["cc1"])


if __name__ == "__main__":
    try:
        main()
    except (WorkloadError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench: {error}")

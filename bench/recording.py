"""`tacho record` beside the native run and perf."""

import json
import math
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from measure import SAMPLE_SECONDS, WorkloadError, own_peak_bytes, peak_bytes, timed_run
from suite import Workload
from table import Table, figure

PROFILE, PERF_DATA, OWN_TIME = "profile.tacho", "perf.data", "seconds"
# Without -N, perf would copy each binary into a cache in the user's home.
PERF = ("perf", "record", "-q", "-N", "-F", "1000", "--call-graph", "dwarf", "-o", PERF_DATA, "--")
QUALITIES = ("complete", "inferred", "guessed", "cut", "missing")
TIMES = ("native s", "own: tacho", "own: perf", "whole: tacho", "whole: perf")
ROUNDS_PER_REPEAT = 3
TABLE = Table((*TIMES, "own error", "tacho kB", "perf kB", "perf/tacho", "complete %", "tacho MB", "perf MB"))


@dataclass(frozen=True)
class Timing:
    own_seconds: float
    whole_seconds: float
    output: bytes


@dataclass(frozen=True)
class Cost:
    """What one profiler cost. The times are ratios to the native run's."""

    own_time: float
    own_error: float
    whole_time: float
    file_bytes: int
    peak_bytes: int


@dataclass(frozen=True)
class Result:
    native_seconds: float
    tacho: Cost
    perf: Cost
    complete_share: float
    sampler: str

    @property
    def time_ratios(self) -> tuple[float, ...]:
        return self.tacho.own_time, self.perf.own_time, self.tacho.whole_time, self.perf.whole_time

    @property
    def size_ratio(self) -> float:
        return self.perf.file_bytes / self.tacho.file_bytes


def error_of_median(values: Sequence[float]) -> float:
    """The standard error, from the median deviation, so that one disturbed run does not swell it."""
    middle = median(values)
    deviation = 1.483 * median(abs(value - middle) for value in values)
    return 1.253 * deviation / math.sqrt(len(values))


@dataclass(frozen=True)
class Bench:
    tacho: Path
    folder: Path
    repeats: int

    @property
    def rounds(self) -> int:
        return ROUNDS_PER_REPEAT * self.repeats

    def time(self, profiler: Sequence[str], workload: Workload) -> Timing:
        # Neither profiler is to pay for removing the last run's file.
        for name in {PROFILE, PERF_DATA}.intersection(profiler):
            (self.folder / name).unlink(missing_ok=True)
        run = timed_run((*profiler, "./stopwatch", OWN_TIME, *workload.command), self.folder)
        return Timing(float((self.folder / OWN_TIME).read_text()), run.seconds, run.output)

    def cost(self, command: Sequence[str], file: str, timings: Sequence[Timing], native: Sequence[Timing]) -> Cost:
        pairs = list(zip(timings, native, strict=True))
        own_ratios = [run.own_seconds / base.own_seconds for run, base in pairs]
        return Cost(
            own_time=median(own_ratios),
            own_error=error_of_median(own_ratios),
            whole_time=median(run.whole_seconds / base.whole_seconds for run, base in pairs),
            peak_bytes=peak_bytes(command, self.folder, own_peak_bytes),
            file_bytes=(self.folder / file).stat().st_size,
        )

    def measure(self, workload: Workload) -> Result:
        record = (str(self.tacho), "record", "-q", "-o", PROFILE, "--")
        timings: dict[tuple[str, ...], list[Timing]] = {record: [], (): [], PERF: []}
        # Each profiler runs next to the native run, by turns before and after it, so that the machine's drift cancels.
        for number in range(self.rounds):
            for profiler in reversed(timings) if number % 2 else timings:
                timings[profiler].append(self.time(profiler, workload))
        ours, native, theirs = timings.values()
        if len({run.output for run in native + ours}) != 1:
            raise WorkloadError(f"{workload.name} printed something else under tacho")
        tacho = self.cost((*record, *workload.command), PROFILE, ours, native)
        perf = self.cost((*PERF, *workload.command), PERF_DATA, theirs, native)
        report = json.loads(subprocess.check_output([self.tacho, "report", "--json", self.folder / PROFILE]))
        stacks = report["sampling"]
        complete_share = stacks["complete"] / sum(stacks[quality] for quality in QUALITIES)
        return Result(min(run.own_seconds for run in native), tacho, perf, complete_share, report["runs"][0]["sampler"])


def print_result(name: str, result: Result) -> None:
    TABLE.print_row(
        name,
        figure(result.native_seconds, 2),
        *(figure(ratio, 3) for ratio in result.time_ratios),
        figure(result.tacho.own_error, 3),
        figure(result.tacho.file_bytes / 1e3, 1),
        figure(result.perf.file_bytes / 1e3, 0),
        figure(result.size_ratio, 0),
        figure(100 * result.complete_share, 2),
        figure(result.tacho.peak_bytes / 1e6, 0),
        figure(result.perf.peak_bytes / 1e6, 0),
    )


def print_means(results: list[Result]) -> None:
    columns = zip(*(result.time_ratios for result in results), strict=True)
    times = (figure(geometric_mean(column), 3) for column in columns)
    size_ratio = geometric_mean(result.size_ratio for result in results)
    error = math.hypot(*(result.tacho.own_error for result in results)) / len(results)
    TABLE.print_row("geometric mean", "", *times, figure(error, 3), "", "", figure(size_ratio, 0))


def print_method(bench: Bench, sampler: str) -> None:
    version = subprocess.check_output(["perf", "--version"], text=True).strip()
    print(
        f"\ntacho used its {sampler} sampler. The peer is {version}, as `{' '.join(PERF[:-3])}`.\n"
        f"Times are ratios to native, the median of {bench.rounds} pairs of neighbouring runs.\n"
        "Own is the program alone; whole is the command, with the profiler's start and finish.\n"
        "Own error: the standard error of tacho's own time. Four times the --repeats halve it.\n"
        "Complete: the share of tacho's stacks that are neither inferred, guessed, cut nor missing.\n"
        f"MB: the recorder's own peak resident size, read every {1000 * SAMPLE_SECONDS:.0f} ms in a separate run."
    )


def print_record_table(bench: Bench, chosen: list[Workload]) -> None:
    source = Path(__file__).resolve().with_name("stopwatch.c")
    subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", source, "-o", "stopwatch"], cwd=bench.folder, check=True)
    print("\ntacho record")
    TABLE.print_headings()
    results = []
    for workload in chosen:
        results.append(bench.measure(workload))
        print_result(workload.name, results[-1])
    print_means(results)
    print_method(bench, results[0].sampler)

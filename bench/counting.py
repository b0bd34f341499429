"""`tacho count` beside the native run and callgrind."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import SAMPLE_SECONDS, WorkloadError, peak_bytes, timed_run
from suite import SOURCES, Workload
from table import Table, figure

PROFILE = "profile.tacho"
CALLGRIND = ("valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--callgrind-out-file=callgrind.out")
GEOMETRY = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
CALLGRIND_FLAGS = {
    "--cache": ("--cache-sim=yes", *GEOMETRY),
    "--branch": ("--branch-sim=yes",),
    "--jumps": ("--collect-jumps=yes",),
}
MODES = ((), ("--cache",), ("--cache", "--branch", "--jumps"))
START_UP_REPEATS = 10
HEADINGS = ("native s", "tacho s", "callgrind s", "tacho/native", "callgrind/tacho", "native MB", "extra MB", "file kB")
TABLE = Table(HEADINGS)
UNINSTRUMENTED_TABLE = Table(("native s", "tacho s", "tacho/native"))
RUNTIME_TABLE = Table(("native s", "tacho s", "callgrind s", "callgrind/tacho"))
RUNTIMES = {"java -version": ("java", "-version"), "node": ("node", "-e", "console.log(1)")}


@dataclass(frozen=True)
class Result:
    native_seconds: float
    tacho_seconds: float
    callgrind_seconds: float | None
    native_bytes: int
    tacho_bytes: int
    file_bytes: int

    @property
    def slowdown(self) -> float:
        return self.tacho_seconds / self.native_seconds

    @property
    def gain(self) -> float | None:
        return self.callgrind_seconds / self.tacho_seconds if self.callgrind_seconds else None


@dataclass(frozen=True)
class Bench:
    tacho: Path
    folder: Path
    repeats: int
    with_callgrind: bool

    def counted(self, *command: str, flags: tuple[str, ...] = ()) -> tuple[str, ...]:
        return (str(self.tacho), "count", "-q", *flags, "-o", PROFILE, "--", *command)

    def best_seconds(self, *commands: tuple[str, ...]) -> list[float]:
        """The commands take turns, so that they share whatever else the machine is doing."""
        rounds = [[self.quiet_seconds(command) for command in commands] for _ in range(self.repeats)]
        return [min(times) for times in zip(*rounds, strict=True)]

    def quiet_seconds(self, command: tuple[str, ...]) -> float:
        with (self.folder / "stderr").open("wb") as sink:
            return timed_run(command, self.folder, sink).seconds

    def measure(self, workload: Workload, mode: tuple[str, ...]) -> Result:
        counted = self.counted(*workload.command, flags=(*mode, *GEOMETRY) if mode else ())
        theirs = (*CALLGRIND, *(word for flag in mode for word in CALLGRIND_FLAGS[flag]), *workload.command)
        # Alternating runs share whatever else the machine is doing.
        pairs = [
            (timed_run(workload.command, self.folder), timed_run(counted, self.folder)) for _ in range(self.repeats)
        ]
        if any(native.output != ours.output for native, ours in pairs):
            raise WorkloadError(f"{workload.name} printed something else under tacho")
        compare = self.with_callgrind and not workload.threaded
        return Result(
            native_seconds=min(native.seconds for native, _ in pairs),
            tacho_seconds=min(ours.seconds for _, ours in pairs),
            callgrind_seconds=self.quiet_seconds(theirs) if compare else None,
            native_bytes=peak_bytes(workload.command, self.folder),
            tacho_bytes=peak_bytes(counted, self.folder),
            file_bytes=(self.folder / PROFILE).stat().st_size,
        )

    def start_up_seconds(self, *command: str) -> float:
        return min(timed_run(command, self.folder).seconds for _ in range(START_UP_REPEATS))


def print_result(name: str, result: Result) -> None:
    TABLE.print_row(
        name,
        figure(result.native_seconds, 2),
        figure(result.tacho_seconds, 2),
        figure(result.callgrind_seconds, 1),
        figure(result.slowdown, 2),
        figure(result.gain, 1),
        figure(result.native_bytes / 1e6, 0),
        figure((result.tacho_bytes - result.native_bytes) / 1e6, 0),
        figure(result.file_bytes / 1e3, 0),
    )


def print_means(results: list[Result]) -> None:
    slowdown = geometric_mean(result.slowdown for result in results)
    gains = [result.gain for result in results if result.gain]
    TABLE.print_row(
        "geometric mean", "", "", "", figure(slowdown, 2), figure(geometric_mean(gains) if gains else None, 1)
    )


def print_start_up(bench: Bench) -> None:
    native = bench.start_up_seconds("/bin/true")
    ours = bench.start_up_seconds(*bench.counted("/bin/true"))
    line = f"\nStart-up, on /bin/true: native {1000 * native:.1f} ms, tacho {1000 * ours:.1f} ms"
    if bench.with_callgrind:
        theirs = bench.start_up_seconds(*CALLGRIND, "/bin/true")
        line += f", callgrind {1000 * theirs:.1f} ms; tacho/callgrind {ours / theirs:.2f}"
    print(line)


def print_threads(bench: Bench) -> None:
    subprocess.run(["gcc", "-g", "-O1", "-pthread", SOURCES / "busy.c", "-o", "busy"], cwd=bench.folder, check=True)
    one, two = ("./busy", "1"), ("./busy", "2")
    native_one, native_two, ours_one, ours_two = bench.best_seconds(one, two, bench.counted(*one), bench.counted(*two))
    print(f"Two busy threads over one: native {native_two / native_one:.2f}, tacho {ours_two / ours_one:.2f}")


def print_runtimes(bench: Bench) -> None:
    print("\nRun-times that generate code")
    RUNTIME_TABLE.print_headings()
    for name, command in RUNTIMES.items():
        if not shutil.which(command[0]):
            RUNTIME_TABLE.print_row(name, "not installed")
            continue
        native, ours = bench.best_seconds(command, bench.counted(*command))
        theirs = bench.quiet_seconds((*CALLGRIND, *command)) if bench.with_callgrind else None
        gain = theirs / ours if theirs else None
        RUNTIME_TABLE.print_row(name, figure(native, 2), figure(ours, 2), figure(theirs, 1), figure(gain, 1))


def print_uninstrumented(bench: Bench, chosen: list[Workload]) -> None:
    print("\ntacho count --uninstrumented")
    UNINSTRUMENTED_TABLE.print_headings()
    slowdowns = []
    for workload in chosen:
        native, ours = bench.best_seconds(
            workload.command, bench.counted(*workload.command, flags=("--uninstrumented",))
        )
        slowdowns.append(ours / native)
        UNINSTRUMENTED_TABLE.print_row(workload.name, figure(native, 2), figure(ours, 2), figure(ours / native, 2))
    UNINSTRUMENTED_TABLE.print_row("geometric mean", "", "", figure(geometric_mean(slowdowns), 2))


def print_method(bench: Bench) -> None:
    print(f"Time: the whole command, best of {bench.repeats}. Each run under tacho printed what the native run did.")
    if bench.with_callgrind:
        version = subprocess.check_output(["valgrind", "--version"], text=True).strip()
        print(f"Callgrind: {version} in the same mode with --dump-instr=yes, one run, on single-threaded workloads.")
    print(f"Caches, for both: {' '.join(GEOMETRY)}")
    print(
        "Memory: the peak of the proportional set sizes summed over tacho and the program, so shared memory counts\n"
        f"once, sampled every {1000 * SAMPLE_SECONDS:.0f} ms in a separate run. Extra is that less the native run's."
    )


def print_mode(bench: Bench, chosen: list[Workload], mode: tuple[str, ...]) -> None:
    print("\ntacho count", *mode)
    TABLE.print_headings()
    results = []
    for workload in chosen:
        results.append(bench.measure(workload, mode))
        print_result(workload.name, results[-1])
    print_means(results)


def print_count_table(bench: Bench, chosen: list[Workload]) -> None:
    for mode in MODES:
        print_mode(bench, chosen, mode)
    print_start_up(bench)
    print_threads(bench)
    print_method(bench)
    print_runtimes(bench)
    print_uninstrumented(bench, chosen)

"""The nine workloads: how each is built and run."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from inputs import write_inputs

SOURCES = Path(__file__).resolve().parent / "workloads"
SOLVER = SOURCES.parent.parent / "examples" / "solver.f90"


@dataclass(frozen=True)
class Workload:
    name: str
    command: tuple[str, ...]
    build: tuple[str | Path, ...] = ()
    # Callgrind runs one thread at a time, so threads that spin at barriers would make its time meaningless.
    threaded: bool = False


def workloads() -> list[Workload]:
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    fortran = ("gfortran", "-g", "-O2", "-fno-inline", SOLVER)
    return [
        Workload("solver", ("./solver", "400", "600"), fortran),
        Workload("solver-omp", ("./solver-omp", "400", "1000"), (*fortran, "-fopenmp"), threaded=True),
        Workload("containers", ("./containers", "40"), ("g++", "-g", "-O2", SOURCES / "containers.cpp")),
        Workload("fib", ("./fib", "39"), ("gcc", "-g", "-O1", SOURCES / "fib.c")),
        Workload("sqlite", ("/usr/bin/sqlite3", ":memory:", ".read queries.sql")),
        Workload("python", ("/usr/bin/python3", "script.py")),
        Workload("xz", ("/usr/bin/xz", "-6", "-T1", "-c", "small.txt")),
        Workload("gzip", ("gzip", "-6", "-c", "large.txt")),
        Workload("cc1", (cc1, "-quiet", "-fpreprocessed", "-O2", "unit.i", "-o", "-")),
    ]


def prepare(chosen: list[Workload], folder: Path) -> None:
    """Puts the programs and their inputs into the folder where they run."""
    folder.mkdir(parents=True, exist_ok=True)
    write_inputs(folder)
    for name in "queries.sql", "script.py":
        shutil.copy(SOURCES / name, folder)
    for workload in chosen:
        if workload.build:
            subprocess.run([*workload.build, "-o", workload.name], cwd=folder, check=True)

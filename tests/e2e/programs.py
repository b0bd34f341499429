"""Building the programs in tests/programs, and reading them with binutils."""

import re
from pathlib import Path

from commands import PROJECT, run

SOURCES = PROJECT / "tests" / "programs"
COMPILERS = {".c": "gcc", ".S": "gcc", ".cpp": "g++", ".f90": "gfortran"}


class Builder:
    """Builds each combination of source and flags once."""

    def __init__(self, folder):
        self.folder = folder
        self.built = {}

    def compile(self, source, *flags, compiler=None, name=None):
        key = source, flags, compiler, name
        if key not in self.built:
            path = SOURCES / source
            folder = self.folder / str(len(self.built))
            folder.mkdir(exist_ok=True)
            output = folder / (name or path.stem)
            common = "-g", "-O2", "-D_GNU_SOURCE", "-I", SOURCES / "asm"
            run(compiler or COMPILERS[path.suffix], *common, path, *flags, "-o", output, cwd=folder)
            self.built[key] = output
        return self.built[key]

    def program(self, source, *flags, compiler=None):
        """A program with libc and the functions of known cost."""
        return self.compile(source, SOURCES / "exact.S", "-pthread", *flags, compiler=compiler)

    def bare(self, source, linking="-static"):
        """An assembly program with no libc."""
        return self.compile(Path("asm", source), linking, "-nostdlib")

    def library(self, *flags, name="libwork.so"):
        return self.compile("library.c", "-shared", "-fPIC", *flags, name=name)


def spin_cost(rounds):
    return 2 * rounds + 1


def functions(program):
    """The addresses of each function symbol."""
    rows = (line.split() for line in run("nm", "--print-size", program).stdout.splitlines())
    sized = (row for row in rows if len(row) == 4 and row[2] in "tT")
    return {name: range(int(start, 16), int(start, 16) + int(size, 16)) for start, size, _, name in sized}


def sections(program):
    """Each section's address, file offset and size."""
    pattern = r"\] (\.\S+) +\S+ +(\w{16}) (\w+) (\w+)"
    rows = re.findall(pattern, run("readelf", "--sections", "--wide", program).stdout)
    return {name: tuple(int(number, 16) for number in numbers) for name, *numbers in rows}


def entry_point(program):
    return int.from_bytes(program.read_bytes()[24:32], "little")

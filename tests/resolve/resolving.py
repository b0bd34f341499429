"""Builds the fixtures, and asks both the driver and binutils about them."""

import os
import re
import shutil
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest

FIXTURES = Path(__file__).resolve().parent / "fixtures"
Range = namedtuple("Range", "start end entry is_plt symbol")
Location = namedtuple("Location", "function name symbol entry size declared place inlined")
Symbol = namedtuple("Symbol", "address size name")


def run(*command, stdin="", status=0):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, errors="replace", timeout=120)
    assert done.returncode == status, done.stderr
    return done.stdout


def drive(verb, path, numbers=(), *rest, status=0):
    driver = os.environ["RESOLVE_DRIVER"]
    assert os.access(driver, os.X_OK), "the driver is not built"
    text = run(driver, verb, path, *rest, stdin="".join(f"{number:x}\n" for number in numbers), status=status)
    return [line.split("\t") for line in text.split("\n")[:-1]]


def build(*flags, compiler="gcc", output="program"):
    """The C fixture: two files with a static `twin` each, cold parts and nested inlining."""
    for flag in flags:
        if flag.startswith("-fuse-ld="):
            run(f"ld.{flag.removeprefix('-fuse-ld=')}", "--version")
    run(compiler, "-O2", "-g", *flags, FIXTURES / "first.c", FIXTURES / "second.c", "-o", output)
    return Path(output).resolve()


def system_file(option):
    return Path(run("gcc", option).strip()).resolve()


def ranges(path):
    return [Range(*(int(word, 16) for word in row[:4]), row[4]) for row in drive("map", path)[1:]]


def range_at(found, address):
    return next(one for one in found if one.start <= address < one.end)


def locate(path, addresses, *rest):
    """The locations, and the warnings."""
    rows = drive("locate", path, addresses, *rest)
    locations = [
        Location(int(r[0]), r[1], r[2], int(r[3], 16), int(r[4], 16), r[5], r[6], r[7:]) for r in rows[: len(addresses)]
    ]
    return locations, [row[1] for row in rows[len(addresses) :]]


def symbols(path, *flags):
    found = re.findall(r"^(\w+) (?:(\w{16}) )?[tTwWi] (.+)$", run("nm", "-nS", *flags, path), re.MULTILINE)
    return [Symbol(int(address, 16), int(size or "0", 16), name) for address, size, name in found]


def address_of(path, name):
    return next(symbol.address for symbol in symbols(path) if symbol.name == name)


def own_code(path):
    """Every byte of the C fixture's own functions."""
    own = [symbol for symbol in symbols(path) if symbol.name.split(".")[0] in ("main", "twin", "other", "complain")]
    return [address for symbol in own for address in range(symbol.address, symbol.address + symbol.size)]


def sections(path):
    """Name to address, offset and size."""
    found = re.findall(r"\] (\S+) +\w+ +(\w{16}) (\w+) (\w+)", run("readelf", "-SW", path))
    return {name: [int(number, 16) for number in numbers] for name, *numbers in found}


def code_segments(path):
    """Offset, address and size of each."""
    found = re.findall(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R.E", run("readelf", "-lW", path))
    return [[int(number, 16) for number in numbers] for numbers in found]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path))[1]


def mark(file, name):
    lines = (FIXTURES / file).read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if re.search(rf"mark: {name}\b", line))
    return f"{FIXTURES / file}:{number}"


def split_off_debug_file(path, debug_file="program.debug"):
    run("objcopy", "--only-keep-debug", path, debug_file)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", path)

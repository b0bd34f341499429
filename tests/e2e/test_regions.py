"""Counting a part of a run: the program's own requests, --only, and parts."""

import json
from pathlib import Path

import pytest

from callgrind_file import CallgrindFile
from commands import PROJECT, run, tacho
from profiles import Profile
from programs import spin_cost
from test_against_callgrind import callgrind

INCLUDE = PROJECT / "include"
OUTPUT = Path("out.tacho")
with_each_header = pytest.mark.parametrize("header", ["-DOURS", "-DCALLGRIND"])


def counted(flags, *command):
    return tacho("count", "-q", "-o", OUTPUT, *flags, "--", *command)


def figures(name, *filters):
    """Calls, self cost and inclusive cost."""
    rows = json.loads(tacho("report", "--json", *filters, OUTPUT).stdout)["rows"]
    row = next((row for row in rows if row["name"] == name), None)
    return (row["calls"], row["self"]["Ir"], row["inclusive"]["Ir"]) if row else (0, 0, 0)


def spins(*rounds):
    cost = sum(map(spin_cost, rounds))
    return len(rounds), cost, cost


@with_each_header
def test_dumps_and_zeroing(build, header):
    counted([], build.program("regions.c", header), "dumps")
    assert figures("spin", "--part", "first") == figures("spin", "--part", "1") == spins(10)
    assert figures("spin", "--part", "2") == spins(1000)
    calls, _, inclusive = figures("dumps", "--part", "3")
    assert calls == 0
    assert 0 < inclusive - spin_cost(10000) < 10
    profile = Profile(OUTPUT)
    assert profile.edge("dumps", "spin") == spins(10, 1000, 10000)[:2]
    assert profile.warnings == []


@with_each_header
@pytest.mark.parametrize(
    ("scenario", "flags", "rounds"),
    [
        ("toggled", ["--paused"], [10]),
        ("toggled", [], [1, 100]),
        ("started", ["--uninstrumented"], [10]),
        ("started", [], [1, 10]),
    ],
)
def test_switches(build, header, scenario, flags, rounds):
    counted(flags, build.program("regions.c", header), scenario)
    assert figures("spin") == spins(*rounds)


def test_parts_agree_with_callgrind(build):
    program = build.program("regions.c", "-DCALLGRIND")
    callgrind(program, "dumps")
    counted([], program, "dumps")
    for part, path in ("1", "theirs.1"), ("2", "theirs.2"), ("3", "theirs"):
        assert figures("spin", "--part", part)[1] == CallgrindFile(path).self_cost["spin"]


def test_presence(build):
    ours, theirs = build.program("regions.c", "-DOURS"), build.program("regions.c", "-DCALLGRIND")
    assert counted([], ours, "presence").stdout == "1\n"
    assert run(ours, "presence").stdout == counted([], theirs, "presence").stdout == "0\n"


def test_parts_of_running_threads_add_up(build):
    counted([], build.program("regions.c", "-DOURS"), "dumps_beside_threads")
    calls = 2 * 3_000_000
    assert figures("spin") == (calls, calls * spin_cost(10), calls * spin_cost(10))
    assert Profile(OUTPUT).calls("repeat") == 2
    assert figures("spin", "--part", "1-300")[0] > 0


def test_requests_act_on_their_own_process(build):
    counted([], build.program("regions.c", "-DOURS"), "child_zeroes")
    assert figures("spin", "--part", "child") == spins(1000)
    assert figures("spin", "--part", "2") == spins(10)


@pytest.mark.parametrize("pattern", ["region", "reg?o*"])
def test_only_follows_recursion_longjmp_threads_and_forks(build, pattern):
    counted(["--only", pattern], build.program("regions.c", "-DOURS"), "chosen")
    assert figures("spin") == spins(*[10] * 7)
    assert figures("region")[2] == Profile(OUTPUT).total


@pytest.mark.parametrize(
    ("patterns", "rounds"),
    [
        (["mesh::refine"], [10, 100]),
        (["mesh::refine(int)"], [10]),
        (["_ZN4mesh6refineEd", "*::smooth"], [100, 1000]),
    ],
)
def test_only_by_cpp_names(build, patterns, rounds):
    counted([f"--only={pattern}" for pattern in patterns], build.program("regions.cpp"))
    assert figures("spin") == spins(*rounds)


def test_fortran(build):
    strict = "-std=f2008", "-Wall", "-Wextra", "-Werror"
    run("gfortran", *strict, "-c", INCLUDE / "tacho.f90")
    program = build.compile(
        "regions.f90", "-O0", "-I", Path.cwd(), Path("tacho.o").absolute(), INCLUDE / "tacho_fortran.c"
    )
    assert (run(program).stdout, counted([], program).stdout) == ("F\n", "T\n")
    assert [figures("stepping::step", "--part", part)[0] for part in ("five", "2")] == [5, 7]
    counted(["--only", "stepping::step"], program)
    assert figures("stepping::step")[1] == Profile(OUTPUT).total
    assert counted(["--only", "regions"], program).stderr == ""
    assert figures("regions")[2] == Profile(OUTPUT).total > 0


@pytest.mark.parametrize(
    "language", ["gcc -xc -std=c89", "gcc -xc -DTACHO_DISABLE", "g++ -xc++ -std=c++98", "clang -xc -masm=intel"]
)
def test_header_is_clean(language):
    run(*language.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", INCLUDE / "tacho_fortran.c")


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--only", "regoin"], "did you mean 'region'"),
        (["--only", "region"], "no function that --only names was called"),
        (["--paused"], "TACHO_TOGGLE_COLLECT"),
        (["--uninstrumented"], "TACHO_START_INSTRUMENTATION"),
        (["--paused", "--only", "main"], "resume"),
    ],
)
def test_an_empty_profile_says_why(build, flags, advice):
    assert advice in counted(flags, build.program("regions.c", "-DOURS"), "presence").stderr


def test_generated_code_is_named_at_exit(build):
    Path(counted([], build.program("regions.c", "-DOURS"), "generated").stdout.strip()).unlink()
    assert (figures("outer"), figures("inner")) == ((100, 200, 500), (100, 300, 300))
    assert figures("outer", "--part", "1") == (10, 20, 50)

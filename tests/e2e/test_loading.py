"""Every kind of program starts, and finds around it what it would natively."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from commands import PROJECT, run, write_executable
from profiles import count
from programs import functions, spin_cost

KINDS = {"pie": (), "no-pie": ("-fno-pie", "-no-pie"), "static": ("-static",), "static-pie": ("-static-pie",)}


@pytest.fixture
def startup(build):
    return build.program("startup.c")


def assert_ran(profile):
    assert profile.self_cost("spin") == spin_cost(1000)


@pytest.mark.parametrize("kind", KINDS)
def test_arguments_environment_and_stdin(build, kind):
    environment = {"EMPTY": "", "ODD": "a=b\nc \udcff", "LD_LIBRARY_PATH": "/nowhere", "LONG": "x" * 100_000}
    profile = count(
        build.program("startup.c", *KINDS[kind]), "", "two words", "-o", "--", env=environment, stdin="typed\n"
    )
    assert profile.process.stdout.endswith("typed\n")
    assert profile.process.stderr == ""
    assert profile.edge("main", "spin") == (1, spin_cost(1000))


def test_empty_environment(startup):
    assert_ran(count(startup, env={}))


def test_ignored_and_blocked_signals_are_inherited(monkeypatch, startup):
    # A sanitized tacho would otherwise put its own handler in place of the inherited disposition.
    monkeypatch.setenv("ASAN_OPTIONS", "handle_segv=0")

    def change_signals():
        for number in signal.SIGINT, signal.SIGCHLD, signal.SIGPIPE, signal.SIGSEGV:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGUSR1, signal.SIGTRAP})

    profile = count(startup, preexec_fn=change_signals)
    assert f"signal {signal.SIGCHLD:d} action 1 blocked 0" in profile.process.stdout
    assert_ran(profile)


def test_command_is_found_on_the_path_and_through_a_link(startup, tmp_path):
    Path("alias").symlink_to(startup)
    profile = count("alias", env={"PATH": f"/nowhere:{tmp_path}"})
    assert "argument [alias]" in profile.process.stdout
    assert_ran(profile)


def test_dynamic_loader_is_counted_from_its_first_instruction(startup):
    profile = count(startup)
    roots = [row for row in profile.rows if row["inclusive"]["Ir"] == profile.total]
    assert any("ld-linux" in row["object"] for row in roots)


def test_stripped_functions_are_named_by_offset(startup):
    run("strip", "-o", "stripped", startup)
    name = f"stripped+{functions(startup)['spin'].start:#x}"
    profile = count("./stripped")
    assert (profile.calls(name), profile.self_cost(name)) == (1, spin_cost(1000))


@pytest.mark.parametrize("line", ["#!{}\n", "#! {}  one  argument \n", "#!{}"], ids=["plain", "argument", "unended"])
def test_script(startup, line):
    write_executable("script", line.format(startup))
    assert_ran(count("./script", "last"))


def test_script_as_an_interpreter(startup):
    inner = write_executable("inner", f"#!{startup} first\n")
    write_executable("outer", f"#!{inner} second\n")
    profile = count("./outer", "third")
    expected = [str(startup), "first", str(inner), "second", "./outer", "third"]
    assert re.findall(r"^argument \[(.*)\]$", profile.process.stdout, re.MULTILINE) == expected
    assert_ran(profile)


def test_libraries_that_take_turns_at_one_address(build):
    libraries = {rounds: build.library(f"-DPLUGIN_ROUNDS={rounds}", name=f"lib{rounds}.so") for rounds in (10, 100)}
    profile = count(build.compile("plugins.c", "-ldl"), *libraries.values())
    rows = {Path(row["object"]).name: row for row in profile.rows_named("library_work")}
    assert {name: row["calls"] for name, row in rows.items()} == {"lib10.so": 3, "lib100.so": 3}
    # Each round is a subtraction and a branch.
    assert rows["lib100.so"]["self"]["Ir"] - rows["lib10.so"]["self"]["Ir"] == 3 * 90 * 2


def test_origin_is_the_programs_folder(build):
    library = build.library()
    program = build.compile("library_user.c", f"-L{library.parent}", "-lwork", "-Wl,-rpath,$ORIGIN/lib")
    os.makedirs("moved/lib")
    shutil.copy(library, "moved/lib")
    assert count(shutil.copy(program, "moved")).calls("library_work") == 20


def test_vdso_is_counted(build):
    profile = count(build.program("services.c"), "vdso")
    assert any(row["calls"] == 100 and row["self"]["Ir"] >= 100 for row in profile.rows if "vdso" in row["object"])


@pytest.mark.parametrize("scenario", ["heap", "large_stack", "closed_descriptors"])
def test_process_services(build, scenario):
    profile = count(build.program("services.c"), scenario)
    assert_ran(profile)
    assert profile.warnings == []


def test_trampolines_on_the_stack(build):
    profile = count(build.compile("trampoline.f90", "-O0", "-Wl,-z,execstack"))
    assert profile.process.stdout == "480\n"
    calls = {row["symbol"].partition(".")[0]: row["calls"] for row in profile.rows if row["symbol"]}
    assert (calls["add"], calls["double"]) == (30, 4)


def test_openmp_bodies_are_named_after_their_function(build):
    solver = build.compile(PROJECT / "examples" / "solver.f90", "-fno-inline", "-fopenmp")
    profile = count(solver, 20, 5, env={"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"})
    (body,) = (row for row in profile.rows if "matrix_mult._omp_fn" in (row["symbol"] or ""))
    assert "sparse::matrix_mult" in body["name"]
    assert body["calls"] == 3 * 5

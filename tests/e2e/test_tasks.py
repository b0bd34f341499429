"""Threads and children in numbers, in unusual circumstances, and from other run-time libraries."""

import csv
import os
import shutil
import signal
import subprocess
from collections import Counter

import pytest

from commands import TACHO, TIMEOUT_SECONDS, run, started, tacho
from profiles import count, count_only
from programs import SOURCES, spin_cost


@pytest.fixture
def tasks(build):
    return build.program("tasks.c")


@pytest.mark.parametrize(
    "scenario", ["by_clone3", "exec_from_a_thread", "parents_executable", "high_descriptors", "current_processor"]
)
def test_work_is_followed(tasks, scenario):
    profile = count(tasks, scenario)
    assert profile.self_cost("spin") == spin_cost(1000)
    assert profile.warnings == []


def test_deleted_program_executes_itself(tasks):
    run(shutil.copy(tasks, "./copy"), "deleted_executable")
    profile = count_only(shutil.copy(tasks, "./copy"), "deleted_executable")
    assert profile.self_cost("spin") == spin_cost(1000)


def test_a_thousand_threads_at_once(tasks):
    assert count(tasks, "thousand_threads").edge("meet", "spin") == (1000, 1000 * spin_cost(10))


def test_memory_stays_flat_over_short_threads(tasks):
    assert count_only(tasks, "short_threads").edge("meet", "spin") == (100_000, 100_000 * spin_cost(10))


def test_vfork_child_killed_inside_the_engine(tasks):
    profile = count(tasks, "killed_while_mapping")
    assert profile.self_cost("spin") == spin_cost(1000)
    assert any("a child was killed while the engine worked" in warning for warning in profile.warnings)


def test_vfork_child_killed_in_its_own_code(tasks):
    profile = count(tasks, "killed_while_computing")
    assert profile.edge("until_killed", "compute")[1] == profile.self_cost("compute") > 0
    assert profile.inclusive("until_killed") > profile.self_cost("compute") + profile.self_cost("until_killed")
    [warning] = profile.warnings
    assert warning.startswith("80 threads were killed at an unknown instruction")


def test_priority_inversion_does_not_hang(tasks):
    if subprocess.run(["chrt", "--fifo", "3", "true"], capture_output=True).returncode:
        pytest.skip("this user may not have real-time threads")
    assert count(tasks, "priority_inversion").calls("low_priority") == 1


def test_program_outlives_a_killed_tacho(tasks):
    with started(TACHO, "count", "-q", "-o", "run.tacho", tasks, "outlive") as job:
        assert job.stdout.readline() == "ready\n"
        os.kill(job.pid, signal.SIGKILL)
        job.wait()
        assert job.communicate(timeout=TIMEOUT_SECONDS) == ("done\n", "")


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
@pytest.mark.parametrize(("scenario", "calls"), [("threads", 8 * 20_000), ("by_fork", 2), ("by_spawn", 2)])
def test_musl(build, flags, scenario, calls):
    program = build.program("processes.c", "-Dclosefrom=close", *flags, compiler="musl-gcc")
    assert count(program, scenario).calls("spin") == calls


def test_rust_threads_that_panic():
    run("rustc", "-g", "-O", SOURCES / "panics.rs")
    profile = count("./panics")
    assert profile.process.stdout == "4\n"
    assert (profile.calls("fail_if_odd"), profile.calls("clean_up")) == (8, 8)


def test_a_million_call_edges(build):
    process = tacho("count", "-q", "-o", "run.tacho", build.bare("many_edges.S"))
    assert process.stderr == ""
    rows = csv.reader(tacho("report", "--csv", "--view", "graph", "run.tacho").stdout.splitlines())
    calls = next(rows).index("calls")
    assert Counter(row[calls] for row in rows if row[0] != "_start") == {"2": 1_000_000}

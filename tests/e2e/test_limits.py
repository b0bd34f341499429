"""Limits, repetition and unusual lives do not change what a counted program does."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from commands import TACHO, run, tacho, write_executable
from profiles import Profile, count, count_only

# The file size limit, in blocks, that leaves the engine room for only 16,384 blocks of code.
SMALLEST_CACHE = "ulimit -f 3200"


@pytest.fixture
def program(build):
    return build.program("long_runs.c")


def count_under(limit, *command, **options):
    run("sh", "-c", f'{limit}; exec "$@"', "sh", TACHO, "count", "-q", "-o", "run.tacho", *command, **options)
    return Profile(Path("run.tacho"))


def test_handlers_outlive_the_main_thread(program):
    assert count(program, "main_exits_first").calls("note_signal") == 1


def test_a_memory_limit_that_the_program_sets_is_its_own(program):
    assert count(program, "own_memory_limit").process.stdout == "512000\n"


@pytest.mark.parametrize("limit", ["ulimit -v 1000000", "ulimit -d 500000"])
def test_a_limit_set_by_a_job_script(program, limit):
    assert count("sh", "-c", f"{limit}; /bin/echo done").warnings == []


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_a_script_with_no_interpreter_under_a_memory_limit(shell):
    write_executable("script", "/bin/echo one; ulimit -v\n")
    profile = count(shell, "-c", "ulimit -v 500000; ./script")
    assert (profile.process.stdout, profile.warnings) == ("one\n500000\n", [])


def test_a_failed_exec_leaves_room_under_a_memory_limit():
    write_executable("broken", b"\x7fELF")
    profile = count("bash", "-c", "ulimit -Sv 500000; shopt -s execfail; exec ./broken; /bin/echo done")
    assert (profile.process.stdout, profile.warnings) == ("done\n", [])


def test_arguments_too_long_leave_room_under_a_hard_memory_limit():
    script = "ulimit -v 500000; shopt -s execfail; exec /bin/true $(printf %0200000d 1); sh -c 'ulimit -Hv'"
    profile = count("bash", "-c", script)
    assert (profile.process.stdout, profile.warnings) == ("500000\n", [])


def test_an_exec_passes_its_state_on_where_no_file_may_be_written():
    profile = count("sh", "-c", "ulimit -f 0; exec /bin/echo done", flags=["--repeatable"])
    assert (profile.process.stdout, profile.warnings) == ("done\n", [])


def test_threads_under_a_memory_limit(program):
    assert count("sh", "-c", f"ulimit -s 8192; ulimit -v 4000000; {program} many_threads").calls("spin") == 100


def test_more_threads_than_descriptors(program):
    profile = count_under("ulimit -n 64", program, "many_threads")
    assert (profile.calls("spin"), profile.warnings) == (100, [])


def short_of_memory(limit, *arguments):
    if subprocess.run(["prlimit", limit, TACHO, "--version"], capture_output=True).returncode:
        pytest.skip("a sanitized tacho cannot start under a memory limit")
    return run("prlimit", limit, TACHO, *arguments, status=125)


@pytest.mark.parametrize("verb", ["count", "record"])
@pytest.mark.parametrize("limit", ["--as=100000000", "--data=100000000"])
def test_too_little_memory_is_refused_before_the_run(verb, limit):
    assert "ulimit -v and -d" in short_of_memory(limit, verb, "touch", "ran").stderr
    assert not os.listdir()


def test_running_out_of_memory_names_the_limit():
    Path("wide.folded").write_text("".join(f"main;f{number} 1\n" for number in range(300_000)))
    assert "out of memory; raise ulimit" in short_of_memory("--data=8000000", "report", "wide.folded").stderr


def test_reloading_a_library_takes_no_more_room(build, program):
    profile = count_under(SMALLEST_CACHE, program, "reloading", env={**os.environ, "LIBRARY": str(build.library())})
    assert profile.calls("recover") == 3000
    assert profile.self_cost("library_work") % 3000 == 0


def test_calls_to_nowhere_take_no_more_room(program):
    assert count_under(SMALLEST_CACHE, program, "calls_to_nowhere").calls("recover") == 30000


def test_a_full_engine_says_so_and_keeps_the_profile():
    profile = count_under(SMALLEST_CACHE, "/usr/bin/python3", "-c", "import json, decimal", status=125)
    assert any(re.search("ended early: the engine has no room.*ulimit", warning) for warning in profile.warnings)
    assert profile.calls("__libc_start_main") == 1


def test_a_fault_in_the_engine_gives_its_place_and_keeps_the_profile(program):
    profile = count_only(program, "code_past_the_end_of_a_file", status=125)
    assert re.search(r"internal error: signal 7 .* at engine\+0x\w+:( \w\w){16}$", profile.warnings[0])
    assert profile.calls("code_past_the_end_of_a_file") == 1


def test_a_signal_to_the_process_group_arrives_once(program):
    assert count(program, "signals_to_the_group").process.stdout == "3\n"


def test_a_traced_child_runs_natively(program):
    (warning,) = count(program, "traced_child").warnings
    assert "/bin/true ran natively" in warning


def test_a_jump_back_into_an_open_function_is_no_call(build):
    profile = count(build.bare("jump_back.S"))
    assert (profile.calls("work"), profile.calls("detour")) == (1, 100)


def test_system_calls_and_signals_are_counted_by_name(program):
    rows = json.loads(tacho("report", "--json", "--view", "usage", count(program, "signals_to_the_group").path).stdout)
    usage = {row["name"]: row["value"] for row in rows["rows"]}
    assert (usage["system call: kill"], usage["system call: exit_group"], usage["signal: SIGUSR1"]) == (3, 2, 6)

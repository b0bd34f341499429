"""Threads and children are followed, and no instruction is counted twice."""

import errno
import os
from pathlib import Path

import pytest

from commands import run, write_executable
from profiles import count, count_only
from programs import spin_cost

CHILD_STATUS = 5
PARENT_AND_CHILD = spin_cost(1000) + spin_cost(3000)


@pytest.fixture
def processes(build):
    return build.program("processes.c")


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
def test_threads_lose_no_count(build, flags):
    profile = count(build.program("processes.c", *flags), "threads")
    assert profile.calls("worker") == 8
    assert profile.edge("worker", "spin") == (8 * 20_000, 8 * 20_000 * spin_cost(10))
    assert profile.inclusive("main") < profile.inclusive("worker")


def test_many_brief_threads(processes):
    assert count(processes, "many_threads").edge("brief_worker", "spin") == (300, 300 * spin_cost(10))


def test_exit_with_a_thread_running(processes):
    profile = count(processes, "exit_with_a_thread_running")
    assert profile.edge("sleeper", "spin") == (1, spin_cost(1000))
    assert profile.inclusive("sleeper") > spin_cost(1000)


@pytest.mark.parametrize("way", ["fork", "fork_in_a_thread", "vfork", "vfork_and_exec", "spawn", "system"])
def test_child_starts_from_zero(processes, way):
    profile = count(processes, f"by_{way}")
    assert (profile.calls("spin"), profile.self_cost("spin")) == (2, PARENT_AND_CHILD)
    assert profile.edge("child", "spin") == (1, spin_cost(3000))
    assert profile.calls(f"by_{way}") == 1
    assert profile.warnings == []


@pytest.mark.parametrize("way", ["exec", "fexecve"])
def test_both_sides_of_an_exec_are_counted(processes, way):
    profile = count(processes, f"by_{way}", status=CHILD_STATUS)
    assert profile.self_cost("spin") == PARENT_AND_CHILD
    assert profile.calls("main") == 2


def test_exec_hands_on_the_environment_and_signals(build):
    startup = build.program("startup.c")
    profile = count("/bin/sh", "-c", 'trap "" USR1; ADDED=1 exec "$0" argument', startup, env={"KEPT": "1"})
    assert profile.self_cost("spin") == spin_cost(1000)


def test_failed_exec_gives_the_kernels_error(build, processes):
    Path("plain").write_text("text")
    os.mkdir("folder")
    os.symlink("loop", "loop")
    write_executable("garbage", "neither ELF nor script\n")
    write_executable("orphan", "#!/no/such/interpreter\n")
    write_executable("no-loader", build.program("calls.c", "-Wl,--dynamic-linker=/no/such/loader").read_bytes())
    errors = {
        "missing": errno.ENOENT,
        "plain": errno.EACCES,
        "plain/below": errno.ENOTDIR,
        "folder": errno.EACCES,
        "loop": errno.ELOOP,
        "garbage": errno.ENOEXEC,
        "orphan": errno.ENOENT,
        "no-loader": errno.ENOENT,
    }
    profile = count(processes, "failing_exec", stdin="\n".join(errors))
    assert profile.process.stdout.splitlines() == [f"{path} {number}" for path, number in errors.items()]
    assert profile.edge("failing_exec", "spin") == (1, spin_cost(1000))


def test_shell_pipeline(build):
    profile = count("sh", "-c", 'for i in 1 2 3; do "$0" recursion | cat; done; echo done', build.program("calls.c"))
    assert profile.calls("descend") == 3 * 33


def test_daemon_is_left_unharmed_and_named(processes):
    os.mkfifo("channel")
    profile = count_only(processes, "leave_daemon")
    assert run("cat", "channel").stdout == "alive 1.5"
    assert profile.process.stdout.strip() in profile.process.stderr
    assert profile.edge("leave_daemon", "spin") == (1, spin_cost(1000))

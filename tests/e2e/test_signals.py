"""Signals reach the program as they do natively, and cost it neither a count nor its profile."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from commands import TACHO, TIMEOUT_SECONDS, started
from profiles import Profile, count, count_only
from programs import spin_cost
from recorders import process_status, stop, wait_until, wait_until_asleep


@pytest.fixture
def signals(build):
    return build.program("signals.c")


@pytest.mark.parametrize(
    ("scenario", "times"), [("raised", 10), ("nested", 1), ("suspended", 1), ("alternate", 2), ("endless_loop", 1)]
)
def test_handler_is_inside_what_it_interrupts(signals, scenario, times):
    profile = count(signals, scenario)
    assert profile.calls("on_signal") == times
    assert profile.edge("on_signal", "spin") == (times, times * spin_cost(1000))
    assert profile.inclusive(scenario) > profile.inclusive("on_signal")
    assert profile.warnings == []


@pytest.mark.parametrize(
    "scenario",
    [
        "edited_context",
        "disarmed_and_undeferred",
        "stack_overflow",
        "temporary_masks",
        "cancelled_in_a_call",
        "cancelled_in_a_loop",
        "job_control",
        "queued",
    ],
)
def test_program_finds_the_kernels_rules(signals, scenario):
    profile = count(signals, scenario)
    assert (profile.calls("spin"), profile.self_cost("spin")) == (1, spin_cost(1000))


def test_timer_in_a_hot_loop_leaves_counts_exact(signals):
    profile = count_only(signals, "hot_loop")
    rounds, ticks = map(int, profile.process.stdout.split())
    assert (profile.calls("spin"), profile.self_cost("spin")) == (rounds, rounds * spin_cost(5))
    assert profile.calls("on_tick") == ticks
    assert "spin" in profile.callers("on_tick")


@pytest.mark.parametrize(
    ("scenario", "handler"), [("restarted_read", "write_on_fifth_tick"), ("interrupted_read", "on_tick")]
)
def test_interrupted_system_call_counts_once(signals, scenario, handler):
    profile = count(signals, scenario)
    assert profile.self_cost("raw_read") == 3
    assert "raw_read" in profile.callers(handler)


def test_faulting_instruction_counts_when_it_completes(signals):
    profile = count(signals, "repaired_fault")
    assert profile.self_cost("load_word") == 10 * 2
    assert profile.edge("load_word", "unprotect")[0] == 10


@pytest.mark.parametrize("scenario", ["escaped_fault", "escaped_fault_on_alternate_stack"])
def test_siglongjmp_closes_the_handler(signals, scenario):
    profile = count(signals, scenario)
    assert (profile.calls("load_word"), profile.self_cost("load_word")) == (10, 0)
    assert profile.edge("load_word", "escape")[0] == 10
    assert profile.inclusive("spin") == 10 * spin_cost(100_000)
    assert profile.inclusive("load_word") < spin_cost(100_000)


@pytest.mark.parametrize(
    ("cause", "number"),
    [("fault", signal.SIGSEGV), ("trap", signal.SIGILL), ("abort", signal.SIGABRT), ("kill", signal.SIGKILL)],
)
def test_death_keeps_the_profile_and_the_status(signals, cause, number):
    profile = count(signals, f"die_of_{cause}", status=-number)
    assert profile.self_cost("spin") == spin_cost(1000)
    assert profile.inclusive("main") > spin_cost(1000)
    assert profile.warnings
    assert profile.process.stderr


@pytest.mark.parametrize(
    ("send", "number", "scenario", "status"),
    [
        (os.kill, signal.SIGTERM, "wait_for_signal", -signal.SIGTERM),
        (os.kill, signal.SIGXCPU, "wait_for_signal", -signal.SIGXCPU),
        (os.kill, signal.SIGTERM, "wait_and_handle", 3),
        (os.killpg, signal.SIGINT, "wait_and_handle", 3),
    ],
    ids=["terminated", "out-of-time", "termination-handled", "control-c-handled"],
)
def test_signal_sent_to_tacho_reaches_the_program(signals, send, number, scenario, status):
    with started(TACHO, "count", "-q", "-o", "run.tacho", signals, scenario) as child:
        assert child.stdout.readline() == "ready\n"
        send(child.pid, number)
        assert child.wait(TIMEOUT_SECONDS) == status
    assert Profile(Path("run.tacho")).self_cost("spin") == spin_cost(1000)


def test_a_burst_of_signals_to_the_group_is_not_passed_on(signals):
    with started(TACHO, "count", "-q", "-o", "run.tacho", signals, "note_senders") as job:
        assert job.stdout.readline() == "ready\n"
        for gap in range(2000):
            os.killpg(job.pid, signal.SIGUSR1)
            sum(range(gap))
        os.kill(job.pid, signal.SIGUSR2)
        assert job.communicate(timeout=TIMEOUT_SECONDS)[0] == "0 from the parent\n"


def test_a_signal_during_an_exec_under_a_memory_limit():
    script = "trap : WINCH; ulimit -v 500000; echo $$; read line; exec /bin/echo done"
    with started(TACHO, "count", "-q", "-o", "run.tacho", "sh", "-c", script) as job:
        pid = int(job.stdout.readline())
        stop(job.pid)
        print(file=job.stdin, flush=True)
        # It waits for tacho to prepare for the next program.
        wait_until_asleep(pid)
        os.kill(pid, signal.SIGWINCH)
        os.kill(job.pid, signal.SIGCONT)
        assert job.communicate(timeout=TIMEOUT_SECONDS) == ("done\n", "")


@pytest.mark.parametrize("way", ["fork", "vfork"])
def test_no_child_is_born_after_the_job_is_ended(signals, way):
    with started(TACHO, "count", "-q", "-o", "run.tacho", signals, f"{way}_when_told") as job:
        pid = int(job.stdout.readline())
        stop(job.pid)
        print(file=job.stdin, flush=True)
        # It waits for tacho to prepare for the child.
        wait_until_asleep(pid)
        os.killpg(job.pid, signal.SIGTERM)
        os.kill(job.pid, signal.SIGCONT)
        assert job.communicate(timeout=TIMEOUT_SECONDS)[0] == ""
    assert job.returncode == -signal.SIGTERM
    assert Profile(Path("run.tacho")).calls(f"{way}_when_told") == 1


def child_count(pid):
    count = 0
    for other in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            count += process_status(other)["PPid"] == str(pid)
    return count


@pytest.mark.parametrize("collector", [("count",), ("record", "--calls")])
def test_a_signal_before_the_start_is_the_status(collector):
    # tacho waits for the pipe's reader, and the command for tacho.
    os.mkfifo("pipe")
    with started(TACHO, *collector, "-o", "pipe", "touch", "ran") as job:
        wait_until(lambda: child_count(job.pid) == 2)  # the command and the witness
        os.killpg(job.pid, signal.SIGTERM)
        Path("pipe").read_bytes()
        assert job.wait(TIMEOUT_SECONDS) == -signal.SIGTERM
    assert os.listdir() == ["pipe"]


def test_whole_job_stops_and_continues():
    command = TACHO, "count", "-q", "-o", "run.tacho", "sh", "-c", "echo $$; cat"
    # In the same session: an orphaned process group would ignore the signal.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=os.setpgrp, **pipes) as job:
        pids = job.pid, int(job.stdout.readline())
        try:
            # A shell that is still in vfork cannot stop, even natively, if its child stops before the exec.
            print("running", file=job.stdin, flush=True)
            assert job.stdout.readline() == "running\n"
            os.killpg(job.pid, signal.SIGTSTP)
            wait_until(lambda: all(process_status(pid)["State"].startswith("T") for pid in pids))
        finally:
            os.killpg(job.pid, signal.SIGCONT)
        assert job.communicate("awake", TIMEOUT_SECONDS) == ("awake", None)
    assert (job.returncode, Profile(Path("run.tacho")).warnings) == (0, [])

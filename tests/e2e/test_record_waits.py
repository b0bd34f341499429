"""Waiting time has its stack and its kind, and the program cannot tell that it is being sampled."""

import os
import re
import signal
import time

import pytest

from commands import run
from recorders import finish, in_every_mode, in_modes, stop, wait_until_asleep, with_each_sampler
from recordings import Recording, about

TIMER_SIGNAL = 33
KINDS = {"in_sleep": "sleep", "in_poll": "poll", "in_read": "I/O", "in_lock": "lock"}


@in_every_mode
@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_kinds_of_wait(recorder, level):
    recording = recorder.scenario("waiting.c", "kinds", level)
    measured = recording.measured
    assert {name: recording.wall(name) for name in KINDS} == {name: about(measured[name]) for name in KINDS}
    assert {name: recording.waited(KINDS[name]) for name in KINDS} == {name: about(measured[name]) for name in KINDS}
    assert recording.wall("main") == about(measured["in_sleep"] + measured["in_poll"])
    assert recording.wall("waiter") == about(measured["in_read"] + measured["in_lock"])
    assert recording.total_cpu < 0.05


@with_each_sampler
def test_run_queue(recorder):
    recording = recorder.scenario("waiting.c", "run_queue")
    # Time in the queue has no stack until the thread's first sample, which comes late on a busy processor.
    found, expected = recording.wall("contend"), recording.measured["contend"]
    stackless = recording.wall("[waiting, stack unknown]")
    assert found + min(stackless, max(0, expected - found), expected / 2) == about(expected)
    recording.check_share(recording.cpu("contend"), 0.3)
    assert recording.waited("run queue") > 0.6 * (recording.measured["contend"] - 0.3)


def test_summary_says_where_the_program_waited(recorder):
    summary = recorder.scenario("waiting.c", "kinds", flags=()).process.stderr
    assert "waiting" in summary
    assert "in_poll" in summary


@in_every_mode
def test_no_call_is_cut_short(recorder):
    assert recorder.scenario("waiting.c", "fragile_calls").wall("fragile_calls") > 0.3


@with_each_sampler
@pytest.mark.parametrize("scenario", ["ignored_signals", "job_control", "own_signals"])
def test_signals_behave_natively(recorder, scenario):
    assert recorder.scenario("waiting.c", scenario).wall("main") > 0.04


@with_each_sampler
def test_stopped_program_stays_stopped(recorder):
    with recorder.steering() as program:
        stop(program.pid)
        program.send("exit")
        time.sleep(0.2)
        assert program.job.poll() is None
        os.kill(program.pid, signal.SIGCONT)
        finish(program.job, 7)


@in_modes("unprivileged")
def test_waits_are_kept_and_doubted_when_tacho_is_held_up(recorder):
    recorder.need_perf()
    with recorder.steering() as program:
        program.do("first")
        stop(program.job.pid)
        program.do("first")
        wait_until_asleep(program.pid)
        time.sleep(0.4)
        program.send("second")
        time.sleep(0.02)
        os.kill(program.job.pid, signal.SIGCONT)
        program.answer()
        finish(program.job)
    recording = Recording(recorder.path)
    assert "tacho was held up" in recording.warnings
    assert recording.waited("other") + recording.waited("I/O") > 0.35


@with_each_sampler
def test_program_keeps_its_surroundings(recorder):
    script = "cat; env; ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; cat /proc/self/limits; echo 1 >&2"
    native = run(*recorder.prefix, "sh", "-c", script, stdin="input\n")
    recording = recorder.record("sh", "-c", script, stdin="input\n")
    expected = native.stdout
    if recording.sampler == "ptrace":
        # Its timers' signal is ignored, so that the program survives tacho's death.
        expected = re.sub(
            r"(?<=SigIgn:\t)\w+", lambda mask: f"{int(mask[0], 16) | 1 << TIMER_SIGNAL - 1:016x}", expected
        )
    assert recording.process.stdout == expected
    assert recording.process.stderr.startswith(native.stderr)

"""Attaching, --delay and --duration, and tacho control."""

import contextlib
import os
import signal
import socket
import time
from pathlib import Path

import pytest

from commands import run, tacho
from recorders import AS_NOBODY, IS_ROOT, finish, in_every_mode, process_status, wait_until, with_each_sampler
from recordings import Recording, about


def check_unharmed(target):
    assert process_status(target.pid)["TracerPid"] == "0"
    target.do("second")
    finish(target.job)


@in_every_mode
def test_attach(recorder):
    recorder.need_attach()
    with recorder.target() as target:
        target.do("write")
        target.do("second")
        with recorder.attached([target]) as job:
            seconds = {name: target.do(name) for name in ("first", "third")}
            target.do("write")
            job.terminate()
            finish(job)
        with contextlib.suppress(FileNotFoundError, PermissionError):
            assert not Path(f"/proc/{target.pid}/timers").read_text()
        check_unharmed(target)
    recording = Recording(recorder.path)
    assert {name: recording.cpu(name) for name in seconds} == {name: about(seconds[name]) for name in seconds}
    assert recording.total_cpu == about(sum(seconds.values()))
    assert recording.usage["user time"] + recording.usage["system time"] == about(sum(seconds.values()))
    assert recording.usage["bytes written"] == pytest.approx(1_000_000, abs=1000)


@with_each_sampler
def test_attach_to_several_until_they_end(recorder):
    recorder.need_attach()
    with recorder.target() as one, recorder.target() as other, recorder.attached([one, other]) as job:
        first = one.do("first")
        finish(one.job)
        second = other.do("second")
        finish(other.job)
        finish(job)
    recording = Recording(recorder.path)
    assert (recording.cpu("first"), recording.cpu("second")) == (about(first), about(second))
    assert {thread["pid"] for thread in recording.threads if thread["pid"]} == {one.pid, other.pid}


@with_each_sampler
def test_attach_to_a_sleeper_for_a_duration(recorder):
    recorder.need_attach()
    with recorder.target() as target:
        recorder.tacho("record", "-o", recorder.path, "-p", target.pid, "--duration", 0.8)
        check_unharmed(target)
    assert Recording(recorder.path).flat["totals"]["wall"] / 1e9 == about(0.8)


@with_each_sampler
def test_target_survives_a_killed_tacho(recorder):
    recorder.need_attach()
    with recorder.target() as target:
        with recorder.attached([target]) as job:
            target.do("first")
            job.kill()
            finish(job, -signal.SIGKILL)
        check_unharmed(target)


@with_each_sampler
def test_delay_and_duration(recorder):
    def state():
        return recorder.control(program.pid, "status").split(",")[0]

    start = time.monotonic()
    with recorder.steering("--delay", 0.8, "--duration", 0.8) as program:
        program.do("first")
        after_first = state()
        wait_until(lambda: state() != "delayed")
        assert time.monotonic() - start > 0.8
        second = program.do("second")
        after_second = state()
        wait_until(lambda: state() == "finished")
        assert time.monotonic() - start > 1.6
        program.do("third")
        finish(program.job)
    if (after_first, after_second) != ("delayed", "recording"):
        pytest.skip("the machine was too busy for the program to keep its schedule")
    recording = Recording(recorder.path)
    assert [recording.cpu(name) for name in ("first", "second", "third")] == [0, about(second), 0]
    assert recording.flat["totals"]["wall"] / 1e9 == about(0.8)


@with_each_sampler
def test_pause_and_resume(recorder):
    with recorder.steering() as program:
        first = program.do("first")
        recorder.control(program.pid, "pause")
        assert "paused" in recorder.control(program.job.pid, "status")
        program.do("second")
        recorder.control(program.job.pid, "resume")
        assert "paused" not in recorder.control(program.pid, "status")
        third = program.do("third")
        finish(program.job)
    recording = Recording(recorder.path)
    assert [recording.cpu(name) for name in ("first", "second", "third")] == [about(first), 0, about(third)]
    assert recording.total_cpu == about(first + third)


@with_each_sampler
def test_dump_ends_a_part(recorder):
    with recorder.steering() as program:
        first = program.do("first")
        assert "part 1" in recorder.control(program.pid, "dump", "warming up")
        assert Recording(recorder.path).cpu("first") == about(first)
        second = program.do("second")
        assert "part 2" in recorder.control(program.pid, "dump")
        finish(program.job)
    recording = Recording(recorder.path)
    assert (recording.cpu("first"), recording.cpu("second")) == (about(first), about(second))
    assert "warming up" in recording.text()


def test_stalled_clients_hold_nothing_up(recorder):
    with recorder.steering() as program, contextlib.ExitStack() as clients:
        name = f"\0tacho/{os.stat('/proc/self/ns/pid').st_ino}/{program.job.pid}"
        for _ in range(40):
            client = clients.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            client.connect(name)
        client.send(b"\xff")
        assert b"too old" in client.recv(1000)
        assert recorder.control(program.pid, "status")
        finish(program.job)


@pytest.mark.skipif(not IS_ROOT, reason="only root can ask as another user")
def test_other_users_cannot_steer(recorder, stage):
    with recorder.steering() as program:
        assert "belongs to user 0" in run(*AS_NOBODY, stage.tacho, "control", program.pid, "pause", status=1).stderr
        assert "paused" not in recorder.control(program.pid, "status")
        finish(program.job)


def test_control_of_what_is_not_recorded(recorder):
    with recorder.target() as target:
        assert "no run answers" in tacho("control", target.pid, "status", status=1).stderr
        finish(target.job)
    assert "no process" in tacho("control", target.pid, "status", status=1).stderr


@pytest.mark.parametrize("words", ["", "12", "x status", "0 status", "12 jump", "12 pause now", "12 dump a b"])
def test_control_usage(words):
    assert "tacho control --help" in tacho("control", *words.split(), status=2).stderr

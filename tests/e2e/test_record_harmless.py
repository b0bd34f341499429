"""Programs that a sampler could harm, and surroundings that could harm a recording."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from commands import TIMEOUT_SECONDS, run, started
from recorders import IS_ROOT, OWN_FAILURE, Steered, finish, in_modes, process_status, wait_until, with_each_sampler
from recordings import Recording, about

under_ptrace = in_modes("perf-refused")


@with_each_sampler
def test_exec_from_a_thread(recorder):
    assert recorder.scenario("delicate.c", "exec_from_thread").cpu("exec_from_thread") > 0.05


@under_ptrace
@pytest.mark.parametrize("scenario", ["restartable_sequence", "own_seccomp_filter"])
def test_sampling_is_survived(recorder, scenario):
    assert recorder.scenario("delicate.c", scenario).total_cpu > 0.05


@under_ptrace
def test_a_filter_is_seen_behind_a_long_list_of_groups(recorder):
    if not IS_ROOT:
        pytest.skip("only root can join groups")
    groups = ",".join(str(1_000_000_000 + number) for number in range(1000))
    recorder.command = tuple(f"--groups={groups}" if word == "--clear-groups" else word for word in recorder.command)
    assert recorder.scenario("delicate.c", "own_seccomp_filter").total_cpu > 0.05


@under_ptrace
def test_end_of_sampling_cuts_no_wait(recorder):
    assert recorder.scenario("delicate.c", "long_poll", flags=("--duration", 0.4)).total_cpu > 0


@pytest.mark.parametrize("collector", ["record", "count"])
def test_adopted_orphans_do_not_stay_zombies(recorder, collector):
    # PR_SET_CHILD_SUBREAPER, which tacho sets for itself under Yama.
    adopt = "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])"
    script = "orphan=$(sh -c 'sleep 60 >/dev/null & echo $!'); kill $orphan; while kill -0 $orphan; do sleep 0.01; done"
    run(sys.executable, "-c", adopt, *recorder.command, collector, "-q", "sh", "-c", script)


@under_ptrace
def test_signals_before_the_exec(recorder):
    with started(*recorder.command, "record", "-q", "true") as job:
        deadline = time.monotonic() + TIMEOUT_SECONDS / 4
        while job.poll() is None:
            assert time.monotonic() < deadline, "tacho is stuck"
            os.killpg(job.pid, signal.SIGWINCH)
            time.sleep(0.0001)
        finish(job)


@under_ptrace
def test_pid_namespace(recorder, stage):
    unshare = "unshare", "--user", "--pid", "--fork"
    if subprocess.run([*recorder.user, *unshare, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    recording = recorder.record(*unshare, stage.threaded("busy.c"), "split")
    assert "timer" not in recording.warnings
    recording.check_cpu("heavy")


@with_each_sampler
def test_suspension_waits_for_the_whole_job(recorder, stage):
    command = *recorder.command, "record", "-q", stage.threaded("delicate.c"), "suspended_family"
    # A job that leads a session of its own cannot be suspended.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, process_group=0, text=True, **pipes) as job:
        try:
            program = Steered(job)
            os.killpg(job.pid, signal.SIGTSTP)
            wait_until(lambda: process_status(job.pid)["State"][0] == "T")
            assert program.answer() == 0
            wait_until(lambda: process_status(program.pid)["State"][0] in "Tt")
            os.killpg(job.pid, signal.SIGCONT)
            finish(job)
        except BaseException:
            os.killpg(job.pid, signal.SIGKILL)
            raise


@under_ptrace
def test_attached_tacho_cannot_be_suspended(recorder):
    recorder.need_attach()
    with recorder.target() as target, recorder.attached([target]) as job:
        assert int(process_status(job.pid)["SigIgn"], 16) >> signal.SIGTSTP - 1 & 1
        finish(target.job)
        finish(job)


@with_each_sampler
def test_more_threads_than_descriptors(recorder):
    recorder.command = ("prlimit", "--nofile=64", *recorder.command)
    recording = recorder.scenario("delicate.c", "crowd")
    assert recording.wall("in_crowd") == about(100 * 0.6)
    assert "could not be read" not in recording.warnings


def test_kernel_time_in_exec_has_whole_stacks(recorder):
    if "kernel" not in recorder.perf_allows:
        pytest.skip("this user may not sample the kernel")
    recording = recorder.record("sh", "-c", "for i in $(seq 200); do /bin/true; done", flags=("-F", 5000))
    assert recording.cpu("[cut stack]") < 0.04 * recording.total_cpu


def test_rescue_starts_when_the_file_fails(recorder, stage, monkeypatch):
    monkeypatch.setenv("TMPDIR", os.getcwd())
    run("mkfifo", "pipe")
    with started(*recorder.command, "record", "-o", "pipe", stage.threaded("steered.c")) as job:
        with open("pipe", "rb"):
            program = Steered(job)
            first = program.do("first")
        second = program.do("second")
        wait_until(lambda: list(Path().glob("rescued-*.tacho")))
        message = finish(job, OWN_FAILURE)
    recording = Recording(re.search(r"whole profile was saved as (\S+)", message)[1])
    assert (recording.cpu("first"), recording.cpu("second")) == (about(first), about(second))

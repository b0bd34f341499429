"""However a run ends, the profile is whole and the status is the program's. What cannot start is refused in a line."""

import os
import signal
from pathlib import Path

import pytest

from commands import run, started, write_executable
from recorders import IS_ROOT, finish, in_modes, process_status, wait_until, wait_until_written, with_each_sampler
from recordings import Recording, about

ENDINGS = {
    "exit": (lambda program: program.send("exit"), 7),
    "crash": (lambda program: program.send("crash"), -signal.SIGILL),
    "ctrl-c": (lambda program: os.killpg(program.job.pid, signal.SIGINT), -signal.SIGINT),
    "term": (lambda program: os.kill(program.pid, signal.SIGTERM), -signal.SIGTERM),
    "term-to-tacho": (lambda program: program.job.terminate(), -signal.SIGTERM),
    "kill": (lambda program: os.kill(program.pid, signal.SIGKILL), -signal.SIGKILL),
}


@with_each_sampler
@pytest.mark.parametrize("ending", ENDINGS)
def test_ending(recorder, ending):
    end, status = ENDINGS[ending]
    with recorder.steering() as program:
        seconds = program.do("first")
        end(program)
        program.job.wait(timeout=30)
        finish(program.job, status)
    recording = Recording(recorder.path)
    assert recording.cpu("first") == about(seconds)
    assert recording.usage["user time"] + recording.usage["system time"] == about(seconds)


@with_each_sampler
def test_tacho_killed_too(recorder):
    with recorder.steering() as program:
        seconds = program.do("first")
        wait_until_written(recorder.path, lambda recording: recording.cpu("first") == about(seconds))
        os.killpg(program.job.pid, signal.SIGKILL)
        finish(program.job, -signal.SIGKILL)
    recording = Recording(recorder.path)
    assert recording.cpu("first") == about(seconds)
    assert recording.warnings


def is_named(recording):
    return "without source lines" not in recording.warnings


@with_each_sampler
@pytest.mark.parametrize("ending", ["killed", "exit", "pause then killed"])
def test_program_that_leaves_no_processor_for_naming(recorder, stage, ending):
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0))), *recorder.command]
    with started(*pinned, "record", "-q", "-o", "busy.tacho", stage.threaded("busy.c"), "endless") as job:
        pid = int(float(job.stdout.readline().split()[1]))
        seconds = float(job.stdout.readline().split()[1])
        job.stdout.readline()
        if ending == "exit":
            os.kill(pid, signal.SIGKILL)
        else:
            if ending != "killed":
                os.kill(pid, signal.SIGSTOP)
                wait_until_written("busy.tacho", lambda recording: recording.cpu("heavy") and is_named(recording))
            os.killpg(job.pid, signal.SIGKILL)
        job.communicate(timeout=30)
    recording = Recording("busy.tacho")
    assert recording.cpu("heavy") == about(seconds)
    if ending != "killed":
        assert is_named(recording)
        assert recording.rows_named("heavy")[0]["file"].endswith("busy.c")


@with_each_sampler
def test_daemon_is_named_and_unharmed(recorder, stage):
    script = 'exec 3<&0; setsid "$0" <&3 2>/dev/null & until [ -e started ]; do sleep 0.01; done'
    with started(*recorder.command, "record", "-q", "sh", "-c", script, stage.threaded("steered.c")) as job:
        pid = int(float(job.stdout.readline().split()[1]))
        Path("started").touch()
        assert job.wait(timeout=30) == 0
        assert process_status(pid)["TracerPid"] == "0"
        stdout, stderr = job.communicate("first\nthird\n", timeout=30)
    assert [line.split()[0] for line in stdout.splitlines()] == ["first", "third"]
    assert "steered" in stderr


def test_profile_outlives_the_binary(recorder, stage):
    program = write_executable("gone", stage.threaded("busy.c").read_bytes())
    recorder.tacho("record", program, "faults")
    program.unlink()
    [path] = Path().glob("gone.*.tacho")
    [row] = Recording(path).rows_named("light")
    assert row["file"].endswith("busy.c")


@with_each_sampler
def test_commands_that_cannot_run(recorder):
    assert "not found" in recorder.refusal("no-such-command", status=127)
    assert "./absent" in recorder.refusal("./absent", status=127)
    Path("text").write_text("words")
    assert "Permission denied" in recorder.refusal("./text", status=126)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (("-F", "0"), "0"),
        (("-F", "fast"), "fast"),
        (("-F", "-5"), "-5"),
        (("-e", "no-such-event"), "no-such-event"),
        (("--sampler", "guess"), "guess"),
        (("--delay", "soon"), "soon"),
        (("--duration", "-1"), "-1"),
        (("--duration", "nan"), "nan"),
        (("-o", "absent/out.tacho"), "absent/out.tacho"),
    ],
)
def test_bad_flags(recorder, flags, named):
    assert named in recorder.refusal(*flags, "echo", "ran")


@pytest.mark.parametrize("pids", ["", "0", "-1", "seven", "99999999999"])
def test_bad_pids(recorder, pids):
    assert pids in recorder.refusal("-p", pids)


def test_rate_past_the_kernels_limit(recorder):
    recorder.need_perf()
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    line = recorder.refusal("-F", limit + 1, "echo", "ran")
    assert str(limit) in line
    assert "perf_event_max_sample_rate" in line


@with_each_sampler
def test_pid_that_is_gone(recorder):
    pid = run("sh", "-c", "echo $$").stdout.strip()
    assert pid in recorder.refusal("-p", pid)


@with_each_sampler
@pytest.mark.skipif(not IS_ROOT, reason="only root can start a process as another user")
def test_pid_that_is_not_ours(recorder):
    with started("cat") as target:
        wait_until(lambda: process_status(target.pid)["Name"] == "cat")
        line = recorder.refusal("-p", target.pid)
        finish(target)
    assert str(target.pid) in line
    assert "user" in line or "root" in line


@in_modes("perf-refused")
@pytest.mark.parametrize("flags", [("--sampler", "perf"), ("-e", "page-faults")])
def test_what_needs_perf_is_refused_without_it(recorder, flags):
    assert "perf" in recorder.refusal(*flags, "echo", "ran")


def test_neither_sampler_is_allowed(recorder, stage, monkeypatch):
    # The leak checker needs ptrace.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    recorder.command = (stage.compile("refuse.c"), "perf,ptrace", *recorder.command)
    assert "ptrace" in recorder.refusal("echo", "ran")

"""`tacho control` on a counted run, and what is left when tacho is killed."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from commands import TACHO, TIMEOUT_SECONDS, run, started, tacho
from profiles import Profile
from recorders import AS_NOBODY, IS_ROOT, wait_until, wait_until_asleep
from test_regions import OUTPUT, figures, spins


class Obedient:
    def __init__(self, job):
        self.job = job

    def spin(self, rounds):
        print(rounds, file=self.job.stdin, flush=True)
        self.pid = int(self.job.stdout.readline())
        # It goes on for a moment after its answer, which would blur a reading.
        wait_until_asleep(self.pid)

    def control(self, *words):
        return tacho("control", self.job.pid, *words).stdout


@pytest.fixture
def steering(build):
    @contextlib.contextmanager
    def start(*flags, prefix=(), status=0):
        program = build.program("regions.c", "-DOURS")
        with started(*prefix, TACHO, "count", "-q", "-o", OUTPUT, *flags, program, "obedient") as job:
            obedient = Obedient(job)
            obedient.spin(1)
            yield obedient
            job.communicate(timeout=TIMEOUT_SECONDS)
            assert job.returncode == status

    return start


def has_checkpoint():
    with started(TACHO, "report", "--json", OUTPUT) as report:
        return "the counts end" in report.communicate()[0]


def system_calls(name):
    rows = json.loads(tacho("report", "--json", "--view", "usage", OUTPUT).stdout)["rows"]
    return sum(row["value"] for row in rows if row["name"] == f"system call: {name}")


def test_every_request_covers_ended_children(steering):
    with steering() as program:
        program.spin(-2)
        program.control("zero")
        program.spin(10)
        program.spin(-20)
        assert "ended part 1" in program.control("dump", "tens")
        assert has_checkpoint(), "the answer came before the file"
        program.spin(5)
        program.spin(-6)
        program.control("zero")
        program.spin(100)
        assert program.control("pause").startswith("paused")
        program.spin(3)
        program.spin(-4)
        assert tacho("control", program.pid, "resume").stdout.startswith("counting: part 2")
        program.spin(-200)
    assert figures("spin", "--part", "tens") == spins(10, 20)
    assert figures("spin", "--part", "2") == spins(100, 200)
    assert system_calls("getpid") == 4
    assert not [warning for warning in Profile(OUTPUT).warnings if "killed" in warning or "cut" in warning]


@pytest.mark.parametrize("flags", [["--paused"], ["--uninstrumented"], ["--paused", "--only", "spin"]])
def test_resume_starts_a_run(steering, flags):
    with steering(*flags) as program:
        assert program.control("status").startswith("paused")
        program.control("resume")
        program.spin(10)
        program.spin(-20)
    assert figures("spin") == spins(10, 20)


@pytest.mark.skipif(not IS_ROOT, reason="only root can ask as another user")
def test_other_users_cannot_steer(steering, stage):
    with steering() as program:
        assert "belongs to user 0" in run(*AS_NOBODY, stage.tacho, "control", program.pid, "zero", status=1).stderr
    assert figures("spin") == spins(1)


def test_a_killed_tacho_leaves_its_last_checkpoint(steering):
    with steering(status=-signal.SIGKILL) as program:
        program.spin(-10)
        wait_until(has_checkpoint)
        os.kill(program.job.pid, signal.SIGKILL)
        program.spin(-100)
    assert figures("spin") == spins(1, 10)
    assert list(Path().iterdir()) == [OUTPUT]


@pytest.mark.parametrize("step", range(1, 8))
def test_a_kill_at_any_write_leaves_a_whole_profile(build, steering, step):
    """A rewrite has six writes. Each of the second one is cut short in turn, and then the one that follows."""
    killer = build.compile("dying_writer.c", "-shared", "-fPIC")
    prefix = "env", f"LD_PRELOAD={killer}", f"FATAL_WRITE={6 + step}", "ASAN_OPTIONS=verify_asan_link_order=0"
    with steering(prefix=prefix, status=-signal.SIGKILL) as program:
        # tacho may die before it has answered.
        dump = [TACHO, "control", str(program.job.pid), "dump"]
        subprocess.run(dump, capture_output=True, timeout=TIMEOUT_SECONDS)
        wait_until(lambda: Path("rewritten").exists())
        program.spin(10)
        subprocess.run(dump, capture_output=True, timeout=TIMEOUT_SECONDS)
    assert figures("spin") in (spins(1), spins(1, 10))

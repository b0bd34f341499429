"""Running `tacho record` as different users, and steering a program while it is recorded."""

import contextlib
import functools
import itertools
import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from commands import TACHO, TIMEOUT_SECONDS, run, started
from programs import Builder
from recordings import Recording, measurements

IS_ROOT = os.geteuid() == 0
AS_NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()
MODES = "as-is", "unprivileged", "perf-refused"
OWN_FAILURE = 125

serial_numbers = itertools.count()


def in_modes(*modes):
    return pytest.mark.parametrize("recorder", modes, indirect=True)


in_every_mode = in_modes(*MODES)
with_each_sampler = in_modes("unprivileged", "perf-refused")


def wait_until(condition, seconds=TIMEOUT_SECONDS / 2):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def wait_until_written(path, condition):
    """For a recording that is still going on. It is written well before the ten seconds that naming may be put off."""

    def is_written():
        with contextlib.suppress(AssertionError):  # it may be in the middle of a write
            return condition(Recording(path))
        return False

    wait_until(is_written, seconds=7)


def process_status(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: process_status(pid)["State"][0] in "Tt")


def wait_until_asleep(pid):
    wait_until(lambda: process_status(pid)["State"][0] == "S")


class Stage(Builder):
    """Copies of tacho and of the test programs, in a folder that every user can reach."""

    def __init__(self, folder):
        super().__init__(folder)
        self.tacho = shutil.copy(TACHO, folder)
        shutil.copy(TACHO.with_name("tacho-engine"), folder)

    def threaded(self, source, *flags):
        return self.compile(source, "-pthread", *flags)


class Steered:
    """A running tests/programs/steered.c."""

    def __init__(self, job):
        self.job = job
        self.pid = int(self.answer())

    def answer(self):
        assert select.select([self.job.stdout], [], [], TIMEOUT_SECONDS)[0], "the program is stuck"
        line = self.job.stdout.readline()
        assert line, f"the program has ended: {self.job.stderr.read()}"
        return measurements(line).popitem()[1]

    def send(self, order):
        print(order, file=self.job.stdin, flush=True)

    def do(self, order):
        """Gives the CPU seconds that it took."""
        self.send(order)
        return self.answer()


def finish(job, status=0):
    """Closes a job's input, and insists on its status."""
    _, stderr = job.communicate(timeout=TIMEOUT_SECONDS)
    assert "Sanitizer" not in stderr, stderr
    assert job.returncode == status, stderr
    return stderr


class Recorder:
    """tacho, in one of the modes."""

    def __init__(self, stage, mode):
        self.stage = stage
        self.user = () if mode == "as-is" else AS_NOBODY
        self.prefix = (*self.user, stage.compile("refuse.c"), "perf") if mode == "perf-refused" else self.user
        self.command = (*self.prefix, stage.tacho)
        self.path = Path(f"{next(serial_numbers)}.tacho").absolute()

    @functools.cached_property
    def perf_allows(self):
        return run(*self.prefix, self.stage.compile("perf_probe.c")).stdout.split()

    def need_perf(self):
        if "user" not in self.perf_allows:
            pytest.skip("this machine refuses perf_event_open")

    def need_attach(self):
        yama = Path("/proc/sys/kernel/yama/ptrace_scope")
        if "user" not in self.perf_allows and yama.exists() and int(yama.read_text()):
            pytest.skip("perf is refused, and Yama forbids attaching by ptrace")

    def preloading(self, source):
        """tacho's command with a library preloaded: by the loader's option, so that the program does not inherit it."""
        loader = "/lib64/ld-linux-x86-64.so.2", "--preload", self.stage.compile(source, "-shared", "-fPIC")
        return "env", "ASAN_OPTIONS=verify_asan_link_order=0", *self.prefix, *loader, self.stage.tacho

    def tacho(self, *arguments, **options):
        return run(*self.command, *arguments, **options)

    def record(self, *command, flags=("-q",), **options):
        return Recording(self.path, self.tacho("record", "-o", self.path, *flags, "--", *command, **options))

    def scenario(self, source, name, *compiler_flags, **options):
        return self.record(self.stage.threaded(source, *compiler_flags), name, **options)

    def refusal(self, *arguments, status=OWN_FAILURE):
        """The one line with which `tacho record` refuses. It must leave no file."""
        process = self.tacho("record", *arguments, status=status)
        assert not process.stdout
        assert not list(Path().glob("*.tacho"))
        [line] = process.stderr.splitlines()
        assert line.startswith("tacho: ")
        return line

    def control(self, pid, *words):
        return self.tacho("control", pid, *words).stdout

    @contextlib.contextmanager
    def steering(self, *flags):
        with started(*self.command, "record", "-q", "-o", self.path, *flags, self.stage.threaded("steered.c")) as job:
            yield Steered(job)

    @contextlib.contextmanager
    def target(self):
        """A program of the same user, that is not being recorded."""
        with started(*self.user, self.stage.threaded("steered.c")) as job:
            yield Steered(job)

    @contextlib.contextmanager
    def attached(self, targets, *flags):
        pids = ",".join(str(target.pid) for target in targets)
        with started(*self.command, "record", "-q", "-o", self.path, "-p", pids, *flags) as job:
            asking = [self.stage.tacho, "control", str(job.pid), "status"]
            wait_until(lambda: job.poll() is not None or not subprocess.run(asking, capture_output=True).returncode)
            assert job.poll() is None, job.stderr.read()
            yield job

"""What can go wrong around a run. A fault prepares the round, and says what it excuses."""

import contextlib
import errno
import os
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from job import Job, RoundSkippedError

STEPS = 12
KIB, MIB = 1 << 10, 1 << 20


@dataclass
class Conditions:
    random: Random
    cleanup: contextlib.ExitStack
    folder: Path
    as_user: list[str]
    output_folder: Path
    scratch_folder: Path
    description: str = "no fault"
    limits: list[str] = field(default_factory=list)
    interference: Callable[[Job], None] | None = None
    fatal_signal: int = 0
    kills_tacho: bool = False
    spares_program: bool = False
    lacks_room: bool = False

    def at_random_moment(self, description: str, act: Callable[[Job], None], earliest_line: int = 0) -> None:
        """Going by the program's progress keeps the moment alike on fast and slow machines."""
        start, end = earliest_line, STEPS + 2
        line = self.random.choice([start, end, *[self.random.randint(start, end)] * 3])
        delay = 0.05 * self.random.random() ** 3

        def interfere(job: Job) -> None:
            job.wait_for_lines(line)
            time.sleep(delay)
            if job.process.poll() is None:
                act(job)

        self.description = f"{description}, {1000 * delay:.1f} ms after line {line}"
        self.interference = interfere

    def limit(self, resource: str, least: int, most: int) -> None:
        """Low values are as likely as high ones, by ratio."""
        self.description = f"--{resource}={int((least + 1) * (most / (least + 1)) ** self.random.random()) - 1}"
        self.limits = ["prlimit", self.description]


def no_fault(_: Conditions) -> None:
    pass


def kill_tacho(conditions: Conditions) -> None:
    conditions.fatal_signal = signal.SIGKILL
    conditions.kills_tacho = conditions.spares_program = True
    conditions.at_random_moment("SIGKILL to tacho", lambda job: job.process.kill())


def kill_job(conditions: Conditions) -> None:
    conditions.fatal_signal, conditions.kills_tacho = signal.SIGKILL, True
    conditions.at_random_moment("SIGKILL to the job", lambda job: job.signal_all(signal.SIGKILL))


def kill_program(conditions: Conditions) -> None:
    def kill(job: Job) -> None:
        if (pid := int(job.lines()[0])) in job.members():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    conditions.fatal_signal = signal.SIGKILL
    conditions.at_random_moment("SIGKILL to the program", kill, earliest_line=1)


def terminate(conditions: Conditions) -> None:
    number = conditions.fatal_signal = conditions.random.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
    if conditions.random.random() < 0.5:
        conditions.at_random_moment(f"{number.name} to tacho", lambda job: job.process.send_signal(number))
    else:
        conditions.at_random_moment(f"{number.name} to the job", lambda job: job.signal_all(number))


def suspend(conditions: Conditions) -> None:
    def stop_and_continue(job: Job) -> None:
        for _ in range(5):
            for number in signal.SIGSTOP, signal.SIGCONT:
                job.signal_all(number)
                time.sleep(0.02 * conditions.random.random())

    conditions.at_random_moment("five stops of the job", stop_and_continue)


def mount_small_disk(conditions: Conditions) -> Path:
    """It lives in the namespaces of an idle process, and is reached through that one's root."""
    place = conditions.folder / "disk"
    place.mkdir()
    script = 'mount -t tmpfs -o size=1m small "$0" && echo mounted && exec cat'
    command = [*conditions.as_user, "unshare", "--map-root-user", "--mount", "sh", "-c", script, str(place)]
    holder = conditions.cleanup.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    )
    assert holder.stdout
    if holder.stdout.readline() != "mounted\n":
        raise RoundSkippedError("this user may not mount a small disk in a namespace")
    return Path(f"/proc/{holder.pid}/root{place}")


def fill_disk(conditions: Conditions) -> None:
    disk = mount_small_disk(conditions)
    subprocess.run([*conditions.as_user, "install", "-m", "666", "/dev/null", disk / "ballast"], check=True)
    ballast = conditions.cleanup.enter_context((disk / "ballast").open("r+b", buffering=0))
    (disk / "ballast").unlink()
    room = conditions.random.choice([0, 0, 4, 8, 16])

    def fill(_: Job | None = None) -> None:
        try:
            while True:
                ballast.write(bytes(MIB))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        ballast.truncate(ballast.tell() - room * KIB)

    conditions.output_folder, conditions.lacks_room = disk, True
    conditions.description = f"{room} KiB left on the disk"
    if conditions.random.random() < 0.25:
        conditions.scratch_folder = disk
        conditions.description += ", which has TMPDIR too"
    if conditions.random.random() < 0.3:
        fill()
    else:
        conditions.at_random_moment(conditions.description, fill)


def limit_file_size(conditions: Conditions) -> None:
    conditions.limit("fsize", KIB, 64 * MIB)
    conditions.lacks_room = True


def limit_open_files(conditions: Conditions) -> None:
    conditions.limit("nofile", 12, 100)


def limit_memory(conditions: Conditions) -> None:
    conditions.limit(conditions.random.choice(["as", "data"]), 64 * MIB, 2000 * MIB)


def limit_locked_memory(conditions: Conditions) -> None:
    conditions.limit("memlock", 0, MIB)


FAULTS = (
    no_fault,
    kill_tacho,
    kill_job,
    kill_program,
    terminate,
    suspend,
    fill_disk,
    limit_file_size,
    limit_open_files,
    limit_memory,
    limit_locked_memory,
)

"""A command in a session of its own, with its output in files."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

PATIENCE_SECONDS = 60


class RoundFailedError(Exception):
    pass


class RoundSkippedError(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise RoundFailedError(complaint)


class Job:
    def __init__(self, command: Sequence[str], logs: Path, scratch: Path) -> None:
        self.command = command
        self.stdout, self.stderr = logs.with_suffix(".out"), logs.with_suffix(".err")
        environment = os.environ | {"TMPDIR": str(scratch), "DEBUGINFOD_URLS": ""}
        with self.stdout.open("w") as stdout, self.stderr.open("w") as stderr:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=logs.parent,
                env=environment,
                start_new_session=True,
            )

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        if self.members():
            self.signal_all(signal.SIGKILL)
        self.process.wait()

    def lines(self) -> list[str]:
        return self.stdout.read_text().split("\n")[:-1]

    def messages(self) -> str:
        return self.stderr.read_text(errors="replace")

    def members(self) -> dict[int, str]:
        """The name and state of each process that is alive, by pid."""
        found = {}
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(ProcessLookupError, FileNotFoundError, PermissionError):
                if os.getsid(int(name)) == self.process.pid:
                    title, _, rest = Path("/proc", name, "stat").read_text().rpartition(") ")
                    if rest[0] not in "ZX" or len(os.listdir(f"/proc/{name}/task")) > 1:
                        found[int(name)] = f"{title.partition('(')[2]} ({rest[0]})"
        return found

    def signal_all(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def wait_until(self, condition: Callable[[], bool], complaint: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                raise RoundFailedError(f"{complaint}: {self.members()}")
            time.sleep(0.002)

    def wait_for_lines(self, count: int) -> None:
        self.wait_until(lambda: len(self.lines()) >= count or self.process.poll() is not None, "it hangs")

    def finish(self) -> int:
        """The command's status, once everything that it started has ended too."""
        self.wait_until(lambda: self.process.poll() is not None, "it hangs")
        self.wait_until(lambda: not self.members(), "processes are left behind")
        return self.process.returncode

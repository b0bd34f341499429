"""Running tacho and other commands, so that none can hang the suite or outlive it."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
TACHO = Path(os.environ.get("TACHO", PROJECT / "build" / "tacho")).resolve()
TIMEOUT_SECONDS = 60


@contextlib.contextmanager
def started(*command, **options):
    """A command in a process group of its own, which is killed if it is still running afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    words = [str(word) for word in command]
    with subprocess.Popen(words, start_new_session=True, errors="surrogateescape", **pipes, **options) as child:
        try:
            yield child
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise


def run(*command, status=0, stdin="", **options):
    """Runs a command to its end and insists on its status; a negative one is death by that signal."""
    with started(*command, **options) as child:
        stdout, stderr = child.communicate(stdin, timeout=TIMEOUT_SECONDS)
    assert "Sanitizer" not in stderr, stderr
    assert child.returncode == status, f"status {child.returncode} from {' '.join(child.args)}\n{stderr}"
    return subprocess.CompletedProcess(child.args, status, stdout, stderr)


def tacho(*arguments, **options):
    return run(TACHO, *arguments, **options)


def write_executable(path, content):
    path = Path(path).absolute()
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    path.chmod(0o755)
    return path

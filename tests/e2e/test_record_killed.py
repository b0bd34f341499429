"""The program runs on unharmed, at whichever step the ptrace sampler is killed."""

import itertools
import signal
import subprocess

import pytest

from commands import TIMEOUT_SECONDS, run, started
from recorders import in_modes, wait_until_asleep


@pytest.fixture(params=["-m64", "-m32"])
def program(stage, request):
    program = stage.threaded("intact.c", request.param)
    if int(run(program, "padding").stdout) < 144:
        pytest.skip("this kernel's vDSO has no room for the way back")
    return program


def record_until(recorder, fatal_call, *arguments):
    """Gives whether tacho ended before that call, and what a launched program printed."""
    command = "env", f"FATAL_CALL={fatal_call}", *recorder.preloading("dying_tracer.c")
    command += "record", "-q", "--sampler", "ptrace", "-o", recorder.path, *arguments
    process = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert "Sanitizer" not in process.stderr, process.stderr
    assert process.returncode in (0, -signal.SIGKILL), process.stderr
    return process.returncode == 0, process.stdout


@in_modes("as-is")
def test_a_launched_program(recorder, program):
    outputs = []
    for fatal_call in itertools.count(1):
        has_survived, output = record_until(recorder, fatal_call, program)
        outputs.append(output)
        if has_survived:
            break
    # A command that has not been released yet does not start.
    since_start = list(itertools.dropwhile(lambda output: not output, outputs))
    assert len(outputs) - len(since_start) < 3
    assert len(since_start) > 30
    assert set(since_start) == {"intact\n"}, outputs


@in_modes("perf-refused")
@pytest.mark.parametrize("call", ["read", "poll"])
def test_a_waiting_program(recorder, program, call):
    recorder.need_attach()
    fatal_call, seconds = 1, 0.01
    while True:
        with started(*recorder.user, program, call) as job:
            assert job.stdout.readline() == "waiting\n"
            wait_until_asleep(job.pid)
            has_survived, _ = record_until(recorder, fatal_call, "-p", str(job.pid), "--duration", str(seconds))
            assert job.communicate(timeout=TIMEOUT_SECONDS)[0] == "intact\n", f"killed at call {fatal_call}"
        if not has_survived:
            fatal_call += 1
        elif fatal_call > 15:
            break
        else:
            # On a busy machine the duration can end before the timer is set.
            seconds *= 4
            assert seconds < 20, "tacho injects nothing"

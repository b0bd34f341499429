"""A program that confines itself is as confined as natively, and is still counted."""

import os
import resource
import shutil
import signal

import pytest

from commands import run
from profiles import count
from programs import spin_cost
from recorders import IS_ROOT

needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can do this")


@pytest.fixture
def sandboxes(stage):
    return stage.program("sandboxes.c")


def assert_worked(profile):
    assert profile.process.stdout.endswith("worked\n")
    assert profile.self_cost("spin") == spin_cost(1000)


@pytest.mark.parametrize(
    "scenario", ["allow_list", "strict", "trapped", "inherited", "synchronized", "calculating", "another_user"]
)
def test_engine_is_not_confined(sandboxes, scenario):
    profile = count(sandboxes, scenario)
    assert_worked(profile)
    assert profile.warnings == []


@pytest.mark.parametrize(
    ("scenario", "death"), [("allow_list_broken", signal.SIGSYS), ("strict_broken", signal.SIGKILL)]
)
def test_forbidden_call_kills(sandboxes, scenario, death):
    assert_worked(count(sandboxes, scenario, status=-death))


@needs_root
def test_root_with_neither_proc_nor_tacho(build):
    os.mkdir("root")
    profile = count(shutil.copy(build.program("sandboxes.c", "-static"), "root"), "another_root")
    assert_worked(profile)
    assert profile.warnings == []


def test_locking_memory_under_a_limit(sandboxes):
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < 8 << 20:
        pytest.skip("ulimit -l is too low for any program")
    profile = count(sandboxes, "locked_memory")
    assert_worked(profile)
    (warning,) = profile.warnings
    assert "mlockall locked nothing" in warning


@needs_root
def test_setuid_child_runs_natively():
    shutil.copy("/usr/bin/id", "id")
    os.chown("id", 65534, -1)
    os.chmod("id", 0o4755)
    (warning,) = count("sh", "-c", "./id -u").warnings
    assert "./id ran natively" in warning
    assert "setuid" in warning


def test_32_bit_child_runs_natively(build):
    program = build.compile("hello.c", "-m32")
    script = f"{program}; echo $?"
    if run("sh", "-c", script).stdout == "126\n":
        pytest.skip("this kernel runs no 32-bit programs")
    (warning,) = count("sh", "-c", script).warnings
    assert "ran natively" in warning
    assert "32-bit" in warning

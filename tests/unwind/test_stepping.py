"""The unwinder at every instruction of whole programs, against the calls and returns that a single-stepper saw."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent / "fixtures"


def build(folder, source, command):
    program = folder / "program"
    compiler, *flags = command.split()
    if "-m32" in flags:
        probe = [compiler, "-m32", "-xc", "-", "-o", program]
        if subprocess.run(probe, input=b"#include <errno.h>\nint main(){}", check=False).returncode:
            pytest.skip("the 32-bit C library is not installed")
    subprocess.run([compiler, FIXTURES / source, "-pthread", "-o", program, *flags], check=True)
    return program


def step(mode, *command):
    """Instructions by quality and verdict, and then by function."""
    stepper = [os.environ["UNWIND_STEPPER"], mode, *command]
    lines = subprocess.run(stepper, check=True, stdout=subprocess.PIPE, text=True, env={}).stdout.splitlines()
    outcomes = {}
    for line in lines:
        count, quality, verdict, function = line.split(" ", 3)
        outcomes.setdefault(f"{quality} {verdict}", Counter())[function] += int(count)
    return outcomes


def others(outcomes, *expected):
    return {outcome: functions for outcome, functions in outcomes.items() if outcome not in expected}


@pytest.mark.parametrize(
    "command",
    [
        "gcc -O2",
        "gcc -O0 -static",
        "clang -O2 -static",
        "gcc -O2 -static -s",
        "gcc -O2 -static -g -gz -fno-asynchronous-unwind-tables",
    ],
)
def test_every_instruction_has_its_true_stack(tmp_path, command):
    outcomes = step("live", build(tmp_path, "tour.c", command), "everything")
    assert not others(outcomes, "complete right")
    assert outcomes["complete right"].total() > 5000


def test_only_another_stack_is_beyond_the_copy(tmp_path):
    program = build(tmp_path, "tour.c", "gcc -O2 -static")
    assert not others(step("copied", program), "complete right")
    outcomes = step("copied", program, "everything")
    assert not others(outcomes, "complete right", "inferred right")
    assert "on_signal" in outcomes["inferred right"]
    assert "main" not in outcomes["inferred right"]


def test_a_search_for_the_frame_pointer_is_marked(tmp_path):
    outcomes = step("blocked", build(tmp_path, "tour.c", "gcc -O0 -static"), "arrays")
    assert "complete wrong" not in outcomes
    # A thread blocks in a system call, and never halfway through a prologue.
    assert [outcome for outcome, functions in outcomes.items() if "getppid" in functions] == ["guessed right"]


def test_code_without_cfi(tmp_path):
    outcomes = step("live", build(tmp_path, "no_cfi.c", "gcc -O2 -static"))
    assert not others(outcomes, "complete right")
    right = outcomes["complete right"]
    assert (right["frameless"], right["framed"], right["jitted function"]) == (16, 7, 7)
    assert right["unrolled"] == 7 + 2 * 30 + 300 + 4
    assert right["guarded"] == 3 + 300 + 4


def test_32_bit_program(tmp_path):
    outcomes = step("live", build(tmp_path, "tour.c", "gcc -m32 -O2 -g -gz"))
    right = outcomes["complete right"]
    assert {"main", "recurse", "realigned", "on_signal", "__kernel_vsyscall"} <= set(right)
    # _start calls a label inside itself, where its CFI still says that there is no caller.
    assert set(outcomes.get("complete wrong", ())) <= {"_start"}
    assert right.total() > 0.995 * sum(functions.total() for functions in outcomes.values())

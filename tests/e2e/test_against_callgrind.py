"""tacho and callgrind agree on a program's own functions. Their C libraries choose different routines."""

import pytest

from callgrind_file import CallgrindFile
from commands import PROJECT, run
from profiles import count


def callgrind(*command):
    run(
        "valgrind",
        "-q",
        "--tool=callgrind",
        "--dump-instr=yes",
        "--separate-recs=1",
        "--callgrind-out-file=theirs",
        *command,
    )
    return CallgrindFile("theirs")


def assert_agreement(command, own, self_contained):
    """Compares self cost and calls, and the inclusive cost of functions that call no library."""
    ours, theirs = count(*command), callgrind(*command)
    for symbol in own:
        assert ours.self_cost(symbol) == theirs.self_cost[symbol], symbol
        assert ours.calls(symbol) == sum(n for (_, callee), n in theirs.calls.items() if callee == symbol), symbol
    for symbol in self_contained:
        costs = (cost for (caller, callee), cost in theirs.call_cost.items() if callee == symbol != caller)
        assert ours.inclusive(symbol) == sum(costs), symbol
    return ours


@pytest.mark.parametrize(("compiler", "level"), [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_c(build, compiler, level):
    # Callgrind cannot read clang's DWARF 5, and takes an IBT stub for a function.
    program = build.compile("algorithms.c", level, "-gdwarf-4", "-fcf-protection=none", compiler=compiler)
    # At -O2 gcd may be a loop to its first instruction, which callgrind takes for recursion.
    own = ["fill", "ascending", "interpret", "mean", "fibonacci"]
    assert_agreement([program], own, [*own, "gcd"])


def test_fortran(build):
    solver = build.compile(PROJECT / "examples" / "solver.f90", "-fno-inline")
    kernels = [f"__sparse_MOD_{name}" for name in ("matrix_mult", "dot", "axpby")]
    profile = assert_agreement([solver, 30, 20], kernels, kernels)
    assert profile.calls("sparse::matrix_mult") == 20

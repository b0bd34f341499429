"""tacho and callgrind agree on a program's own functions. Their C libraries choose different routines."""

import pytest

from callgrind_file import CallgrindFile
from commands import PROJECT, run
from profiles import count

GEOMETRY = "--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"
# Stacks lie elsewhere under the two tools, which moves a few misses.
STRAY_MISSES = 20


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


def assert_similar_misses(command, own):
    ours = count(*command, flags=["--cache", "--branch", *GEOMETRY])
    theirs = callgrind("--cache-sim=yes", "--branch-sim=yes", *GEOMETRY, *command)
    for symbol in own:
        costs, expected = ours.row(symbol)["self"], theirs.events_of[symbol]
        assert expected["D1mr"] + expected["D1mw"] > 100 * STRAY_MISSES, symbol
        for event in "Ir", "Dr", "Dw", "Bc":
            assert costs[event] == expected[event], (symbol, event)
        for event in "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw":
            assert costs[event] == pytest.approx(expected[event], rel=0.02, abs=STRAY_MISSES), (symbol, event)


def test_misses_in_c(build):
    assert_similar_misses([build.compile("misses.c")], ["by_rows", "by_columns", "scattered"])


def test_misses_in_fortran(build):
    """Enough iterations to outweigh what the set-up, where the C libraries differ, leaves in the caches."""
    solver = build.compile(PROJECT / "examples" / "solver.f90", "-fno-inline")
    assert_similar_misses([solver, 300, 20], [f"__sparse_MOD_{name}" for name in ("matrix_mult", "dot", "axpby")])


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

"""Instructions that the engine cannot simply copy."""

from pathlib import Path

import pytest

from commands import tacho
from profiles import count

FEATURES = set(Path("/proc/cpuinfo").read_text().split())


@pytest.fixture(scope="module")
def program(build):
    return build.program("processor.c")


def needs(feature):
    return pytest.mark.skipif(feature not in FEATURES, reason=f"the processor lacks {feature}")


def test_own_gs_and_far_transfers(build):
    """A status other than 0 is the line of the check that failed."""
    profile = count(build.bare("segments.S"))
    assert profile.edge("_start", "leaf") == profile.edge("_start", "far_leaf") == (4, 4)
    assert profile.warnings == []


@pytest.mark.parametrize(
    "scenario",
    [
        "vsyscall",
        "newer_than_the_decoder",
        "identity",
        pytest.param("avx_registers", marks=needs("avx")),
        pytest.param("avx512_registers", marks=needs("avx512f")),
        pytest.param("amx_tiles", marks=needs("amx_tile")),
    ],
)
def test_same_as_native(program, scenario):
    assert count(program, scenario).warnings == []


def repeatably(*command):
    return tacho("count", "-q", "--repeatable", *command).stdout


def test_repeatable_runs_see_one_model(program):
    assert repeatably(program, "identity") == f"tacho x86-64-v3\n{8 << 20} 0\n"


def test_repeatable_runs_see_the_same_time_stamps(program):
    assert repeatably(program, "time_stamps") == repeatably(program, "time_stamps")

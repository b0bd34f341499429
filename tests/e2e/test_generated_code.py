"""Code that changes runs as it now is, and is counted."""

from pathlib import Path

import pytest

from profiles import count, count_only
from programs import spin_cost
from test_limits import SMALLEST_CACHE, count_under

VERSIONS = 200
HOT_SCRIPT = "let s = 0; for (let i = 0; i < 3e7; i++) s = (s + i) % 1000003; console.log(s)"


@pytest.fixture(scope="module")
def program(build):
    return build.program("generated.c")


@pytest.mark.parametrize(
    ("scenario", "instructions"),
    [
        ("writable", 2),
        ("doubly_mapped", 2),
        ("write_or_execute", 2),
        ("filled_by_a_system_call", 2),
        ("next_instruction", 3),
    ],
)
def test_every_version_runs(program, scenario, instructions):
    profile = count(program, scenario)
    (callee,) = profile.callees("call")
    assert profile.edge("call", callee) == (VERSIONS, VERSIONS * instructions)


def test_a_patch_reaches_a_running_thread(program):
    assert count(program, "patched_while_running").warnings == []


@pytest.mark.parametrize(("scenario", "calls_after"), [("patched_in_place", 0), ("patched_between_flips", 1)])
def test_a_patch_spares_its_neighbours(program, scenario, calls_after):
    profile = count_under(SMALLEST_CACHE, program, scenario)
    assert profile.self_cost("[generated code]") == 2 * (1200 * 256 + calls_after)


@pytest.mark.parametrize(("scenario", "code"), [("loads_gs", "8e e8"), ("enters_32_bit_mode", "ff 2f")])
def test_a_failure_gives_address_and_bytes_and_keeps_the_profile(program, scenario, code):
    profile = count_only(program, scenario, status=125)
    message = f"cannot be translated, at {profile.process.stdout}: {code}"
    assert message in profile.process.stderr
    assert any(message in warning for warning in profile.warnings)
    assert profile.self_cost("spin") == spin_cost(1000)


@pytest.mark.parametrize(("written", "name"), [("now", "jitted"), ("1 minute ago", "[generated code]")])
def test_a_perf_map_from_before_the_process_is_ignored(program, written, name):
    script = f'f=/tmp/perf-$$.map; echo 0 7fffffffffff jitted >$f; touch -d "{written}" $f; echo $f; exec "$0" writable'
    profile = count_only("sh", "-c", script, program)
    Path(profile.process.stdout.strip()).unlink()
    assert list(profile.callees("call")) == [name]


def test_node_with_its_compilers():
    assert count("node", "-e", HOT_SCRIPT).self_cost("[generated code]") > 3e7

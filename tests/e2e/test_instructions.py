"""Every instruction runs as it does natively, and is counted as often as it runs."""

from pathlib import Path

import pytest

from profiles import count
from programs import functions
from random_program import FUNCTIONS, random_program
from stepping import assert_same_call_graph, assert_same_instructions, within

STRING_EXECUTIONS = {
    "copy_none": 1,
    "copy_once": 1,
    "copy_10": 11,
    "compare_all_8": 9,
    "compare_stops_at_11": 11,
    "compare_stops_at_last_11": 11,
    "compare_none": 1,
    "scan_stops_at_1": 1,
    "scan_all_10": 11,
    "load_3": 4,
    "fill_500": 501,
    "copy_backwards_4": 5,
}
needs_vex = pytest.mark.skipif(
    not {"avx2", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split()), reason="the processor lacks AVX2 or BMI2"
)


def test_loop_known_by_construction(build):
    profile = count(build.bare("loop.S"))
    assert profile.total == profile.inclusive("_start") == 6_000_004
    assert profile.self_cost("_start") == 4_000_004
    assert profile.edge("_start", "leaf") == (1_000_000, 2_000_000)
    assert profile.calls("leaf") == 1_000_000
    assert profile.warnings == []


def test_the_stepper_counts_string_instructions_by_the_rule(build, step):
    program = build.bare("strings.S")
    counts, addresses = step(program).instructions(), functions(program)
    assert {name: counts[addresses[name].start] for name in STRING_EXECUTIONS} == STRING_EXECUTIONS


def test_string_instructions_count_each_element(build):
    profile = count(build.bare("strings.S"))
    for name, executions in STRING_EXECUTIONS.items():
        assert profile.edge("_start", name) == (1, executions + 1), name


@pytest.mark.parametrize(
    "name",
    [
        "flags",
        "red_zone",
        "registers",
        pytest.param("vex", marks=needs_vex),
        "machine_state",
        "rip_relative",
        "control_flow",
        "strings",
    ],
)
def test_self_checking_program(build, step, name):
    """A status other than 0 is the line of the check that failed, in tests/programs/asm/NAME.S."""
    program = build.bare(f"{name}.S")
    assert_same_instructions(count(program), step(program))


def test_rip_relative_operands_at_a_high_address(build, step):
    program = build.bare("rip_relative.S", "-static-pie")
    assert_same_instructions(count(program), step(program))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_compiled_code(build, step, compiler, level):
    program = build.compile("algorithms.c", level, "-Wl,-z,now", compiler=compiler)
    own = "main", "fill", "ascending", "gcd", "interpret", "mean", "fibonacci"
    assert_same_instructions(count(program), step(program), own)


def build_random(build, seed, **options):
    source = Path("random.S").absolute()
    source.write_text(random_program(seed, **options))
    return build.bare(source)


def test_random_program(build, step, seed):
    program = build_random(build, seed)
    profile, trace = count(program), step(program)
    assert trace.stdout == profile.process.stdout
    assert_same_instructions(profile, trace)
    assert_same_call_graph(profile, trace)


@pytest.mark.parametrize("timer_seed", range(1000, 1004))
def test_signals_at_random_places_change_no_state_and_no_count(build, timer_seed):
    program = build_random(build, timer_seed, rounds=20_000)
    calm, interrupted = count(program), count(program, "timer")
    assert interrupted.process.stdout == calm.process.stdout
    assert interrupted.calls("on_tick") > 0
    own = [functions(program)[f"f{index}"] for index in range(FUNCTIONS)]
    assert within(interrupted.instructions_of(program), *own) == within(calm.instructions_of(program), *own)


def test_alignment_check_flag_does_not_trip_the_engine(build):
    assert count(build.bare("alignment_check.S")).edge("_start", "[generated code]") == (4, 12)

"""The engine's caches and predictors equal a plain simulator that is fed from a single-stepped native run."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest

from callgrind_file import CallgrindFile
from profiles import count
from programs import functions
from random_accesses import AccessGenerator
from random_program import FUNCTIONS
from reference_simulator import EVENTS, Simulation

# Size, ways and line of I1, D1 and LL.
GEOMETRIES = [
    ((32768, 8, 64), (32768, 8, 64), (8388608, 16, 64)),
    ((1024, 1, 64), (1024, 1, 64), (8192, 1, 64)),
    ((256, 2, 64), (512, 4, 64), (4096, 32, 64)),
    ((3072, 12, 64), (6144, 12, 64), (12288, 12, 64)),
    ((512, 2, 16), (1024, 4, 16), (8192, 4, 16)),
    ((2048, 2, 128), (4096, 4, 128), (16384, 8, 128)),
    ((1024, 2, 32), (2048, 2, 64), (16384, 4, 128)),
    ((2048, 4, 128), (1024, 2, 64), (8192, 8, 32)),
    ((2048, 4, 64), (2048, 8, 32), (7 * 3 * 4 * 64, 4, 64)),
    ((512, 8, 64), (1024, 16, 64), (4096, 64, 64)),
]
# Each mix is translated in its own way.
MODES = [
    ("--cache", "--branch", "--jumps", "--bus", "--syscalls"),
    ("--cache",),
    ("--cache", "--branch", "--jumps"),
    ("--branch",),
    ("--jumps", "--bus"),
]
EVENTS_OF_FLAG = {"--cache": EVENTS[1:9], "--branch": EVENTS[9:13], "--bus": ["Ge"], "--syscalls": ["sysCount"]}
FIELD_BITS = 32


def geometry_flags(geometry):
    return [
        f"--{name}={size},{ways},{line}" for name, (size, ways, line) in zip(("I1", "D1", "LL"), geometry, strict=True)
    ]


def build_random(build, seed, rounds, timer=False):
    source = Path(f"timer-{timer}.S").absolute()
    source.write_text(AccessGenerator(seed, timer).program(rounds))
    return build.bare(source)


def only(events, costs):
    return {event: costs[event] for event in events if costs[event]}


def assert_same_instructions(profile, simulation, events):
    ours = CallgrindFile(profile.export()).events_at
    differences = [
        f"{address:x} {simulation.code[address].text}: {got}, not {expected}"
        for address in {**simulation.events_at, **ours}
        if (got := only(events, ours[address])) != (expected := only(events, simulation.events_at[address]))
    ]
    assert not differences, f"{len(differences)} differ; in the order first run:\n" + "\n".join(differences[:8])


def assert_same_inclusive_costs(profile, trace, simulation, events):
    """All the events go through the call graph at once, as the fields of one long number."""

    def packed(costs):
        return sum(costs[event] << FIELD_BITS * index for index, event in enumerate(events))

    def unpacked(number):
        return {event: (number >> FIELD_BITS * index) % (1 << FIELD_BITS) for index, event in enumerate(events)}

    def inclusive_of(row):
        return {event: row["inclusive"][event] for event in events}

    inclusive, edges = trace.call_graph([packed(costs) for costs in simulation.costs])
    assert {row["name"]: inclusive_of(row) for row in profile.rows} == {
        name: unpacked(cost) for name, cost in inclusive.items()
    }
    ours = defaultdict(Counter)
    for site in profile.edges:
        ours[site["caller"], site["callee"]].update(inclusive_of(site), calls=site["calls"])
    assert ours == {edge: Counter(unpacked(cost), calls=calls) for edge, (calls, cost) in edges.items()}


def assert_same_jumps(profile, simulation):
    ours = CallgrindFile(profile.export())
    assert dict(+ours.jumps) == dict(+simulation.jumps)
    assert dict(+ours.branches) == dict(+simulation.branches)


def test_random_accesses(build, step, slow_seed):
    program = build_random(build, slow_seed, rounds=4)
    trace, geometry = step(program), GEOMETRIES[slow_seed % len(GEOMETRIES)]
    simulation = Simulation(trace, geometry)
    for mode in MODES[0], MODES[1 + slow_seed % (len(MODES) - 1)]:
        profile = count(program, flags=[*mode, *(geometry_flags(geometry) if "--cache" in mode else [])])
        events = ["Ir", *(event for flag in mode for event in EVENTS_OF_FLAG.get(flag, []))]
        assert profile.process.stdout == trace.stdout
        assert_same_instructions(profile, simulation, events)
        assert_same_inclusive_costs(profile, trace, simulation, events)
        if "--jumps" in mode:
            assert_same_jumps(profile, simulation)


@pytest.mark.parametrize("timer_seed", range(1000, 1003))
def test_signals_change_no_state_and_no_count_but_misses(build, timer_seed):
    def run(timer):
        program = build_random(build, timer_seed, rounds=3000, timer=timer)
        profile = count(program, flags=[*MODES[0], *geometry_flags(GEOMETRIES[timer_seed % len(GEOMETRIES)])])
        assert bool(profile.rows_named("on_tick")) == timer
        ours, symbols = CallgrindFile(profile.export()), functions(program)
        own = range(symbols["f0"].start, symbols[f"f{FUNCTIONS - 1}"].stop)
        counts = {
            at: only(("Ir", "Dr", "Dw", "Bc", "Bi", "Ge"), ours.events_at[at]) for at in ours.events_at if at in own
        }
        jumps = {(site, target): taken for (site, target), taken in ours.jumps.items() if site in own}
        return profile.process.stdout, counts, jumps, ours.branches

    for interrupted, calm in zip(run(timer=True), run(timer=False), strict=True):
        assert interrupted == calm

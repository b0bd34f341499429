"""A coroutine's calls cost what is done on its own stack, and nothing else."""

import os

import pytest

from commands import run
from profiles import count
from programs import SOURCES, spin_cost

ROUNDS = 50
SWITCHING = 200 * ROUNDS


@pytest.fixture(scope="module")
def program(build):
    return build.program("coroutines.c", "-U_FORTIFY_SOURCE", "-Wl,-z,now")


def assert_work(profile, name, spins, rounds):
    assert 0 < profile.inclusive(name) - spins * spin_cost(rounds) < SWITCHING, name


@pytest.mark.parametrize("scenario", ["static_stacks", "stacks_in_a_frame", "changing_threads"])
def test_each_stack_has_its_own_work(program, scenario):
    profile = count(program, scenario)
    assert_work(profile, "first", 2 * ROUNDS - 1, 1000)
    assert_work(profile, "second", 2 * ROUNDS - 1, 30000)
    if scenario != "changing_threads":
        assert_work(profile, "resumer", 2 * ROUNDS, 500)
    assert (profile.calls("first"), profile.calls("second")) == (1, 1)
    assert profile.inclusive("switch_to") < 2 * SWITCHING
    assert profile.warnings == []


def test_coroutines_that_end(program):
    profile = count(program, "many_that_end")
    assert profile.edge("brief", "spin") == (20000, 20000 * spin_cost(1000))
    assert profile.calls("brief") == 20000
    assert profile.inclusive("many_that_end") < 20000 * 300


def test_switching_by_longjmp(program):
    profile = count(program, "by_longjmp")
    assert_work(profile, "jumper", ROUNDS, 30000)
    assert profile.inclusive("by_longjmp") < SWITCHING


def test_switching_by_inline_assembly(program):
    profile = count(program, "by_inline_assembly")
    assert_work(profile, "light_fibre", ROUNDS, 1000)
    assert_work(profile, "heavy_fibre", ROUNDS, 30000)
    assert_work(profile, "main", 1, 100000)
    assert profile.warnings == []


@pytest.fixture(scope="module")
def scheduled(build):
    return build.program("scheduled_stacks.c", "-fomit-frame-pointer", "-Wl,-z,now")


@pytest.mark.parametrize("scenario", ["signal_on_a_borrowed_stack", "reused_behind_a_thread", "moved_behind_a_thread"])
def test_callers_keep_the_work_that_follows(scheduled, scenario):
    profile = count(scheduled, scenario)
    assert profile.edge("job", "interrupted_work")[0] == 1
    assert 0 < profile.edge("job", "interrupted_work")[1] - spin_cost(1_000_000) < 50_000
    assert profile.warnings == []


def test_a_preempted_stack_is_not_taken_for_a_copy_of_another(scheduled):
    profile = count(scheduled, "preempted_together")
    assert spin_cost(1000) < profile.edge("interrupted_work", "be_preempted")[1] < 50_000
    assert profile.warnings == []


@pytest.fixture(scope="module")
def go_programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    environment = {**os.environ, "GOCACHE": str(folder / "cache")}
    for name in "goroutines", "reused_stacks":
        run("go", "build", "-o", folder / name, SOURCES / f"{name}.go", env=environment)
    return folder


def test_goroutines(go_programs):
    profile = count(go_programs / "goroutines")
    assert (profile.calls("main.worker"), profile.calls("main.spin")) == (8, 48)
    assert profile.calls("main.descend") == 8 * (15_000 + 5)
    work = profile.self_cost("main.spin")
    below = profile.inclusive("main.descend") + profile.inclusive("main.afterShrinking")
    assert work <= below <= profile.inclusive("main.worker") <= profile.inclusive("main.main.func1") < 1.1 * work
    assert profile.warnings == []
    assert profile.inclusive("main.main") < profile.inclusive("runtime.main")
    # runtime.GC spins for as long as the scheduler makes it wait.
    assert 0 < profile.inclusive("main.main") - profile.inclusive("runtime.GC") < 0.01 * work


@pytest.mark.parametrize("attempt", range(3))
def test_a_goroutine_in_the_place_of_a_stack_that_moved_away(go_programs, attempt):
    profile = count(go_programs / "reused_stacks")
    assert profile.callers("main.descend") == {"main.worker", "main.descend"}
    assert profile.edge("main.worker", "main.descend") == (2 * 180, profile.inclusive("main.descend"))
    assert profile.warnings == []

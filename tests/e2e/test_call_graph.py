"""Calls and inclusive costs, through every way of entering and leaving a function."""

import shutil

import pytest

from profiles import count
from programs import SOURCES, functions, sections, spin_cost
from stepping import assert_same_instructions, within


@pytest.fixture(params=[("gcc", "-O2"), ("clang", "-O0")], ids="".join)
def calls(build, request):
    compiler, level = request.param
    return build.program("calls.c", level, compiler=compiler)


def test_recursion_is_paid_for_once(calls):
    profile = count(calls, "recursion")
    cost = profile.self_cost("descend") + 3 * spin_cost(1000)
    assert profile.calls("descend") == 33
    assert profile.inclusive("descend") == cost
    assert profile.edge("recursion", "descend") == (3, cost)
    assert profile.edge("descend", "descend") == (30, 0)


def test_deep_recursion(build):
    profile = count(build.program("calls.c"), "deep_recursion")
    assert profile.edge("descend", "descend") == (200_000, 0)
    assert profile.inclusive("descend") == profile.self_cost("descend") + spin_cost(1000)


def test_mutual_recursion(calls):
    profile = count(calls, "mutual_recursion")
    cost = profile.self_cost("even") + profile.self_cost("odd") + 11 * spin_cost(10) + 10 * spin_cost(100)
    assert profile.edge("mutual_recursion", "even") == (1, cost)
    assert profile.edge("odd", "even") == (10, 0)
    assert profile.edge("even", "odd") == (10, profile.inclusive("odd"))
    assert cost - 30 < profile.inclusive("odd") + spin_cost(10) < cost


def test_one_site_with_several_targets(calls):
    profile = count(calls, "pointers")
    for name, times, rounds in ("cheap", 300, 10), ("middling", 200, 100), ("costly", 100, 1000):
        assert profile.edge("pointers", name) == (times, profile.self_cost(name) + times * spin_cost(rounds))


def test_jumps_between_functions(build):
    profile = count(build.bare("tail_calls.S"))
    assert {(e["caller"], e["callee"]): (e["calls"], e["inclusive"]["Ir"]) for e in profile.edges} == {
        ("_start", "ping"): (1, 1_500_003),
        ("ping", "pong"): (500_000, 1_500_001),
        ("pong", "ping"): (500_000, 0),
        ("_start", "if_odd"): (10, 35),
        ("if_odd", "odd"): (5, 10),
        ("_start", "restart"): (1, 15),
        ("_start", "falls"): (1, 3),
        ("falls", "fallen_into"): (1, 2),
        ("_start", "enters_middle"): (1, 4),
        ("enters_middle", "has_middle"): (1, 3),
    }
    assert (profile.self_cost("ping"), profile.self_cost("pong")) == (1_000_003, 500_000)


def test_longjmp_closes_the_frames_it_leaves(calls):
    profile = count(calls, "long_jumps")
    assert profile.edge("long_jumps", "spin") == (50, 50 * spin_cost(100_000))
    assert profile.edge("long_jumps", "dive") == (50, profile.inclusive("dive"))
    assert profile.edge("dive", "dive") == (250, 0)
    assert profile.inclusive("dive") < spin_cost(100_000)


def test_exit_settles_open_calls(calls):
    profile = count(calls, "deep_exit", status=7)
    assert profile.edge("quit", "spin") == (1, spin_cost(1000))
    assert profile.inclusive("quit") > spin_cost(1000) + profile.inclusive("exit")
    assert profile.inclusive("dive") == profile.self_cost("dive") + profile.inclusive("quit")
    assert profile.warnings == []


def test_exceptions_close_the_frames_they_leave(build):
    profile = count(build.program("exceptions.cpp"), "catcher")
    thrower = profile.row("_ZN4deep7throwerEi")
    assert thrower["name"].startswith("deep::thrower")
    assert profile.edge("catcher", "spin") == (20, 20 * spin_cost(1_000_000))
    assert profile.edge("catcher", thrower["name"]) == (20, thrower["inclusive"]["Ir"])
    assert profile.calls("spin") == 20 + 80
    assert thrower["inclusive"]["Ir"] < 5 * spin_cost(1_000_000)


def test_cold_part_belongs_to_its_function(build, step):
    program = build.program("calls.c")
    profile, parts = count(program, "cold_part"), functions(program)
    stepped = within(step(program, "cold_part").instructions(), parts["checked"], parts["checked.cold"])
    assert profile.self_cost("checked") == sum(stepped.values())
    assert profile.calls("checked") == 100
    assert profile.edge("checked", "complain")[0] == 10
    assert not profile.rows_named("checked.cold")


def test_static_functions_of_one_name_stay_apart(build):
    rows = count(build.program("twin.c", SOURCES / "twin_other.c")).rows_named("twin")
    seen = {row["file"].rpartition("/")[2]: (row["calls"], row["inclusive"]["Ir"] - row["self"]["Ir"]) for row in rows}
    assert seen == {"twin.c": (2, 2 * spin_cost(10)), "twin_other.c": (5, 5 * spin_cost(1000))}


LINKINGS = {
    "lazy": ("-fcf-protection=none", "-Wl,-z,lazy"),
    "now": ("-Wl,-z,now",),
    "no-plt": ("-fno-plt",),
    "ibt-lazy": ("-fcf-protection=full", "-Wl,-z,ibtplt,-z,lazy"),
    "no-pie-lazy": ("-fno-pie", "-no-pie", "-Wl,-z,lazy"),
}


@pytest.mark.parametrize("linking", LINKINGS)
def test_plt_stubs_fold_into_the_call_site(build, step, linking):
    library = build.library()
    program = build.compile("library_user.c", *LINKINGS[linking], f"-L{library.parent}", "-lwork", "-Wl,-rpath,$ORIGIN")
    shutil.copy(library, program.parent)
    assert linking != "ibt-lazy" or ".plt.sec" in sections(program)
    profile = count(program)
    targets = {"by_call": "library_work", "by_jump": "library_tail", "by_pointer": "library_pointed_at"}
    assert_same_instructions(profile, step(program), list(targets))
    for caller, callee in targets.items():
        assert profile.edge(caller, callee) == (20, profile.self_cost(callee))
        # Only outside a PIE does a pointer lead to a stub.
        bound_lazily = linking == "no-pie-lazy" if caller == "by_pointer" else linking.endswith("lazy")
        resolver_calls = [profile.edge(caller, other)[0] for other in profile.callees(caller) - {callee}]
        assert resolver_calls == ([1] if bound_lazily else []), caller

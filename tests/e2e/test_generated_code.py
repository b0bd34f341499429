"""Code that changes runs as it now is, and is counted."""

import pytest

from profiles import count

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


def test_node_with_its_compilers():
    assert count("node", "-e", HOT_SCRIPT).self_cost("[generated code]") > 3e7

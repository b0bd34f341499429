"""With --repeatable, the same command gives the same counts, so that a small change can fail a CI job."""

import os
from pathlib import Path

import pytest

from commands import TACHO, run, tacho
from profiles import Profile
from programs import SOURCES, spin_cost


def count_repeatably(*command, output="run.tacho", prefix=(), **options):
    process = run(*prefix, TACHO, "count", "--repeatable", "-q", "-o", output, "--", *command, **options)
    profile = Profile(Path(output), process)
    assert profile.warnings == []
    return profile


@pytest.fixture
def chance(build):
    return build.program("chance.c")


def test_random_bytes_repeat_between_runs_but_not_within_one(chance):
    first, second = (count_repeatably(chance, "randomness").process.stdout for _ in range(2))
    assert first == second
    assert len(set(first.split()[1::2])) == 9


def test_other_runs_keep_real_random_bytes(chance):
    first, second = (tacho("count", "-q", "-o", "run.tacho", chance, "randomness").stdout for _ in range(2))
    assert not set(first.splitlines()) & set(second.splitlines())


def test_addresses_do_not_depend_on_the_surroundings(build, chance):
    plain = count_repeatably(chance, "addresses")
    assert "vdso 0\n" in plain.process.stdout
    with open(os.devnull) as extra:
        elsewhere = count_repeatably(
            chance,
            "addresses",
            output="a-much-longer-name.tacho",
            prefix=(build.compile("refuse.c"), "personality"),
            pass_fds=[extra.fileno()],
        )
    assert (elsewhere.process.stdout, elsewhere.total) == (plain.process.stdout, plain.total)
    crowded = count_repeatably(chance, "addresses", env={**os.environ, "LONG": "x" * 100_001})
    assert crowded.process.stdout == plain.process.stdout


@pytest.mark.parametrize("scenario", ["heap", "large_stack"])
def test_heap_and_stack_grow(build, scenario):
    assert count_repeatably(build.program("services.c"), scenario).self_cost("spin") == spin_cost(1000)


@pytest.mark.parametrize(
    "command",
    [
        ("/usr/bin/python3", "-S", "-c", "print(*{str(i) for i in range(5000)})"),
        ("perl", "-e", "%h = (1..5000); print keys %h"),
    ],
    ids=["python", "perl"],
)
def test_randomised_hash_tables(command):
    first, second = (count_repeatably(*command) for _ in range(2))
    assert (first.total, first.process.stdout) == (second.total, second.process.stdout)


def test_gate_passes_the_same_program_and_fails_a_slower_one():
    source = (SOURCES / "chance.c").read_text()
    for name, rounds in ("old", "+ 1"), ("same", "+ 1"), ("slower", "+ 9"):
        Path("gated.c").write_text(source.replace("1009) + 1", f"1009) {rounds}"))
        run("gcc", "-O2", "-D_GNU_SOURCE", "-pthread", "-I", SOURCES, "gated.c", SOURCES / "exact.S", "-o", "gated")
        count_repeatably("./gated", "addresses", output=f"{name}.tacho")
    tacho("diff", "--fail-above", "0", "old.tacho", "same.tacho")
    tacho("diff", "--fail-above", "0", "old.tacho", "slower.tacho", status=1)

"""tacho diff."""

import csv
import json
import random
from pathlib import Path

import pytest

from commands import PROJECT, tacho
from graph_text import callgrind, folded
from programs import SOURCES


def diff(*arguments):
    return json.loads(tacho("diff", "--json", *arguments).stdout)


def changes(document):
    return [(row["name"], row["status"], row["self_change"]) for row in document["rows"]]


def test_rows_are_ranked_by_change_with_new_and_vanished_ones():
    old = callgrind("old", {"same": 900, "grows": 10, "shrinks": 80, "goes": 10})
    new = callgrind("new", {"same": 900, "grows": 60, "shrinks": 20, "comes": 30})
    assert changes(diff(old, new)) == [
        ("shrinks", "changed", -60),
        ("grows", "changed", 50),
        ("comes", "new", 30),
        ("goes", "vanished", -10),
        ("same", "same", 0),
    ]
    text = tacho("diff", old, new).stdout
    assert "1,000 to 1,010: +10 (+1.00%)" in text
    assert "same" not in text


def test_clones_count_once_in_their_function():
    old = callgrind("old", {"main": 1000, "parse": 100}, [("main", "parse", 10, 100)])
    calls = [("main", "parse", 6, 70), ("main", "parse.constprop.0", 4, 40), ("parse", "parse.part.0", 2, 50)]
    new = callgrind("new", {"main": 1000, "parse": 20, "parse.part.0": 50, "parse.constprop.0": 40}, calls)
    parse, main = diff(old, new)["rows"]
    assert (parse["name"], parse["new_self"], parse["new_inclusive"], parse["new_calls"]) == ("parse", 110, 110, 10)
    assert main["inclusive_change"] == 10


def test_statics_match_by_path_in_another_checkout_and_executable():
    old = callgrind("old", {("f", "/v1/a/util.c", "/v1/old"): 10, ("f", "/v1/b/util.c", "/v1/old"): 500})
    new = callgrind("new", {("f", "/v2/b/util.c", "/v2/new"): 507, ("f", "/v2/a/util.c", "/v2/new"): 11})
    assert [(r["file"], r["self_change"]) for r in diff(old, new)["rows"]] == [("/v2/b/util.c", 7), ("/v2/a/util.c", 1)]


def test_a_real_rebuild_keeps_its_twins_apart(build):
    for name, flags in ("old", ()), ("new", ("-falign-functions=256",)):
        program = build.compile("twin.c", SOURCES / "twin_other.c", SOURCES / "exact.S", *flags)
        tacho("count", "-q", "-o", name, "--", program)
    twins = [r for r in diff("old", "new")["rows"] if r["name"] == "twin"]
    assert sorted((r["old_calls"], r["new_calls"], r["status"]) for r in twins) == [(2, 2, "same"), (5, 5, "same")]


@pytest.mark.parametrize(("limit", "status"), [("0.29", 1), ("0.3", 0), ("0.3%", 0), ("250", 0), ("-1", 2), ("x", 2)])
def test_fail_above(limit, status):
    tacho("diff", callgrind("old", {"f": 1000}), callgrind("new", {"f": 1003}), "--fail-above", limit, status=status)


def test_noise_covers_chance_but_not_a_real_change():
    generator = random.Random(1)
    names = [f"f{i}" for i in range(400)]

    def draw(path, extra):
        hits = generator.choices(names, k=12_000) + ["f7"] * extra
        Path(path).write_text("".join(f"app 1 5.000001: 1000 cycles:\n\t10 {name} (/app)\n\n" for name in hits))
        return path

    rows = diff(draw("old", 0), draw("new", 100))["rows"]
    assert (rows[0]["name"], rows[0]["noise"]) == ("f7", False)
    assert 0.01 < sum(not row["noise"] for row in rows) / len(rows) < 0.07


def test_other_system_libraries_draw_a_warning():
    old = callgrind("old", {("memcpy", "m.c", "/usr/lib/libc-2.31.so"): 5})
    new = callgrind("new", {("memcpy", "m.c", "/usr/lib/libc.so.6"): 5})
    assert diff(old, new)["warnings"][0] == "system libraries differ: libc.so.6"
    assert "libraries" not in tacho("diff", old, old).stdout


def test_formats_mix_and_filters_apply():
    old, new = folded("old", {"main;a": 10, "main;b": 7}), folded("new", {"main;a": 12.5, "main;b": 99})
    assert diff(old, new, "--focus", "a")["diff"]["change"] == 2.5
    counted = callgrind("counted", {"a": 11, "b": 7})
    assert "share no event" in tacho("diff", counted, new, status=1).stderr
    assert diff(counted, new, "--old-event", "Ir")["diff"]["change"] == 93.5


def test_names_stay_text():
    old, new = callgrind("old", {"=a|`b\x1b": 1}), callgrind("new", {"=a|`b\x1b": 3})
    (row,) = csv.DictReader(tacho("diff", "--csv", old, new).stdout.splitlines())
    assert (row["name"], row["self_change"]) == ("'=a|`b\\x1b", "2")
    assert "| +2 | +200.00% | 1 | 3 | `` =a\\|`b\\x1b `` |" in tacho("diff", "--markdown", old, new).stdout
    assert "\x1b" not in tacho("diff", old, new).stdout


def test_another_cpu_draws_a_warning():
    golden = PROJECT / "tests/unit/golden/format-1.tacho"
    tacho("count", "-q", "-o", "here", "--", "true")
    assert "the CPUs differ" in diff(golden, "here")["warnings"][0]
    assert "CPUs" not in tacho("diff", "here", "here").stdout


def test_inlined_code_is_compared_on_request(build):
    program = build.compile(PROJECT / "examples" / "heat.c")
    for steps in 1, 2:
        tacho("count", "-q", "-o", f"{steps}.tacho", program, steps)
    rows = {row["name"]: row for row in diff("--inlines", "1.tacho", "2.tacho")["rows"]}
    for name in "diffuse", "largest_change":
        assert rows[name]["new_self"] == pytest.approx(2 * rows[name]["old_self"], rel=1e-3)
    assert "diffuse" not in [name for name, *_ in changes(diff("1.tacho", "2.tacho"))]

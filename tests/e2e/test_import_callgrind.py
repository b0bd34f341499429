"""The callgrind format, in the dialects of its writers."""

import re
from collections import Counter
from pathlib import Path

import pytest

from callgrind_file import CallgrindFile
from commands import TACHO, run, tacho
from imports import Report, read, refusal, write


def test_names_positions_and_inlined_files():
    report = read("""
        positions: instr line
        events: Ir Dr
        ob=(1) /bin/app
        fl=(1) main.c
        fn=(1) (below main)
        0x10 10 5 1
        +2 +0x2 7
        fi=(2) inline.h
        +1 -9 1 .
        cfn=(2) helper
        calls=3 0x80 30
        * * 20 2
        fe=(1)
        cob=(2) ???
        cfi=(3) ???
        cfn=(3) helper
        calls=1 0x90 0
        +1 12 100
        fl=(2)
        fn=(2)
        0x80 30 20 2
        ob=(2)
        fl=(3)
        fn=(3)
        0x90 0 100
        totals: 133 3
    """)
    assert (report.totals, report.warnings) == ({"Ir": 133, "Dr": 3}, "")
    assert report.row("(below main)")["inclusive"] == {"Ir": 133, "Dr": 3}
    helpers = {row["file"] or None: (row["calls"], row["self"]["Ir"]) for row in report.rows if row["name"] == "helper"}
    assert helpers == {"inline.h": (3, 20), None: (1, 100)}
    lines = {("main.c", 10): 5, ("main.c", 12): 7, ("inline.h", 3): 1, ("inline.h", 30): 20}
    assert lines.items() <= report.lines().items()


@pytest.mark.parametrize(("creator", "line"), [("callgrind-3.22.0", 11), ("other", 16)])
def test_only_callgrind_does_not_count_positions_from_a_call(creator, line):
    report = read(f"creator: {creator}\nevents: Ir\nfl=a.c\nfn=f\n10 1\ncfn=g\ncalls=1 1\n+5 0\n+1 2\ntotals: 3\n")
    assert report.lines() == {("a.c", 10): 1, ("a.c", line): 2}


def test_xdebug_with_a_record_for_each_call_and_no_callee_files():
    leaf = "fl=php:internal\nfn=php::free\n7 10 -64\n\n"
    call = "cfn=php::free\ncalls=1 0 0\n7 10 -64\n"
    main = "fl=C:/a.php\nfn={main}\n\nsummary: 40 0\n\n0 5 200\n"
    report = read(f"version: 0.9.6\nevents: Time Memory\n{3 * leaf}{main}{3 * call}")
    assert report.costs() == {"php::free": (30, 30), "{main}": (5, 35)}
    assert report.costs("Memory") == {"php::free": (-192, -192), "{main}": (200, 8)}
    assert report.row("php::free")["calls"] == 3
    assert "summary: line of input gives 40 Time, but its costs add up to 35" in report.warnings


def test_lsprof_with_fi_for_fl():
    report = read("""
        events: Ticks
        fi=a.py
        fn=run
        1  4
        cfn=<method 'read' of 'file' objects>
        cfi=~
        calls=2 0
        1 6
        fi=~
        fn=<method 'read' of 'file' objects>
        0  6
    """)
    assert report.costs() == {"run": (4, 10), "<method 'read' of 'file' objects>": (6, 6)}
    assert report.row("run")["file"] == "a.py"


def test_yappi_with_names_first_and_calls_that_cost_more_than_the_total():
    names = "fl=(0) a.py\nfl=(0) a.py\nfn=(0) f\nfn=(1) g\nfn=(0) f\nfn=(2) unused\n"
    report = read(f"creator: yappi\nevents: Ticks\n{names}fn=(0)\n1 1\ncfl=(0)\ncfn=(1)\ncalls=1 0\n0 90\nfn=(1)\n5 9")
    assert report.costs() == {"f": (1, 10), "g": (9, 9)}
    assert report.edges() == {("f", "g"): (1, 10)}
    assert "capped" in report.warnings
    assert "cut short" not in report.warnings


def test_a_number_that_is_never_defined_serves_as_a_name():
    report = read("events: Ir\nob=(8)\nfn=f\n1 5\n")
    assert (report.row("f")["object"], report.totals) == ("(8)", {"Ir": 5})
    assert "line 2 of input uses (8)" in report.warnings


def test_parts_and_threads_with_their_own_events():
    section = "pid: 5\npart: {}\nthread: {}\nevents: {}\nfn=f\n1 {}\ntotals: {}\n"
    rows = (1, 1, "A B", "1 10"), (1, 2, "A B", "2 20"), (2, 1, "B A", "40 4")
    report = read("".join(section.format(*row, row[-1]) for row in rows))
    assert (report.totals, "totals:" in report.warnings) == ({"A": 7, "B": 70}, False)
    assert {row["tid"]: row["self"]["A"] for row in report.view("threads")} == {1: 5, 2: 2}
    assert Report("--part", "2", "input").totals == {"A": 4, "B": 40}


def test_contexts_are_kept_apart_from_names():
    names = ["f", "f'2", "f'2'main", "<T<'a, 'b> as U>::get(&'static str)"]
    body = "".join(f"fn={name}\n1 {2**index}\n" for index, name in enumerate(names))
    report = read(f"creator: callgrind-3.22.0\nevents: Ir\n{body}totals: 15\n")
    assert {row["self"]["Ir"]: row["name"] for row in report.rows} == {1: "f", 2: "f", 4: "f", 8: names[3]}
    assert "f ['2'main]" in tacho("report", "input").stdout


def test_a_cycle_is_counted_once():
    # The one stack is main, a, b, a, b, leaf, and each frame costs 10.
    report = read("""
        events: Ir
        fn=main
        1 10
        cfn=a
        calls=1 1
        1 50
        fn=a
        1 20
        cfn=b
        calls=2 1
        1 60
        fn=b
        1 20
        cfn=a
        calls=1 1
        1 30
        cfn=leaf
        calls=1 1
        1 10
        fn=leaf
        1 10
    """)
    assert report.costs() == {"main": (10, 60), "a": (20, 50), "b": (20, 50), "leaf": (10, 10)}
    assert report.edges()["b", "a"] == (1, 0)
    assert "inclusive cost of 1 function in them is an estimate" in report.warnings


def test_a_very_long_cycle():
    size = 50_000
    body = "".join(f"fn=f{n}\n1 1\ncfn=f{(n + 1) % size}\ncalls=1 1\n1 {2 * size}\n" for n in range(size))
    assert "100.0%" in tacho("report", write(f"events: Ir\n{body}")).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("events: Ir\nfn=f\n1 2x\n", "line 3: '2x' is not a cost"),
        ("events: Ir\nfn=f\n1 2 3\n", "line 3: '3' is one cost more"),
        ("events: Ir\nfn=f\n1 99999999999999999999\n", "line 3: '99999999999999999999' is not a cost"),
        (f"events: Ir\nfn=f\n1 {2**60}\n2 {2**60}\n", "limit of 2^60"),
        ("fn=f\n1 2\n", "line 2: costs come before the events"),
        ("events: Ir\nfn=f\ncalls=1 1\n1 1\n", "line 3: calls= has no cfn="),
        ("events: Ir\nfn=f\ncfn=g\ncalls=1 1\nfn=g\n", "line 5: the call or jump before this line has no"),
        ("events: Ir\nfn=f\n1 2\nSegmentation fault\n", "line 4: 'Segmentation' starts no line"),
        ("events: Ir\nfn=f\n1 2\n\0\0\0", "line 4: it holds a NUL"),
        ("version: 2\nevents: Ir\n", "line 1: '2' is a version"),
        ("version: 1\npid: 3\n", "cut short"),
        ("events: A A\n", "'A' names two events"),
        ("events:" + "".join(f" E{n}" for n in range(65)) + "\n", "limit of 64 events"),
    ],
)
def test_damage_is_named(content, cause):
    assert cause in refusal(content)


def test_every_cut_is_noticed():
    whole = "creator: callgrind-3.22.0\nevents: Ir\nfn=f\n1 25\ncfn=g\ncalls=1 1\n1 10\nfn=g\n1 10\ntotals: 35"
    for length in range(1, len(whole)):
        write(whole[:length])
        output = run("sh", "-c", '"$0" report input 2>&1; [ $? -le 1 ]', TACHO).stdout
        assert re.search("cut short|totals: line|not a profile", output), whole[:length]


def real_callgrind(program, name, *options):
    run("valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={name}", *options, program)
    return name


def test_real_callgrind_with_its_options(build):
    program = build.compile("algorithms.c")
    plain = real_callgrind(program, "plain", "--dump-instr=yes", "--compress-pos=no", "--compress-strings=no")
    truth, report = CallgrindFile(plain), Report(plain)
    expected, found = Counter(), Counter()
    for name, cost in truth.self_cost.items():
        expected[name.partition("'")[0]] += cost
    for row in report.rows:
        found[row["name"]] += row["self"]["Ir"]
    assert found == expected

    options = "--dump-instr=yes --collect-jumps=yes --separate-threads=yes --combine-dumps=yes --dump-every-bb=2000"
    dense = Report(real_callgrind(program, "dense", *options.split(), "--separate-callers=2"))
    assert Path("dense").read_text().count("\npart:") > 1
    assert dense.totals == report.totals
    assert "cut short" not in dense.warnings
    assert own_lines(dense) == own_lines(report) != {}


def own_lines(report):
    lines = Counter()
    for row in report.view("lines"):
        if (row["file"] or "").endswith("algorithms.c"):
            lines[row["line"]] += row["self"]["Ir"]
    return +lines


def test_many_repeats_in_any_order_keep_their_lines():
    lines = [line for step in range(1, 97) for line in range(step, 97 * step, step)] * 60
    body = "".join(f"{line % 97} {line % 97}\n" for line in lines)
    assert read(f"events: Ir\nfl=a.c\nfn=f\n{body}").lines() == {("a.c", n): n * 96 * 60 for n in range(1, 97)}

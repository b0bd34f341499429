"""Folded stacks, perf script text and pprof."""

import gzip

import pytest

from imports import Report, message, read, refusal


def test_folded_with_comments_blanks_in_names_and_recursion():
    report = read("# mode: 100\n\nmain;f(int, char);main 3\nmain;worker 2\t4\n#x;main 1\nmain;f(int, char);main 5\n")
    assert report.costs() == {"main": (9, 13), "f(int, char)": (0, 8), "worker 2": (4, 4), "#x": (0, 1)}
    assert report.warnings == ""


def test_folded_fractions_after_whole_numbers():
    assert read("a 2\na;b 0.25\nc 1e2\n").costs() == {"a": (2, 2.25), "b": (0.25, 0.25), "c": (100, 100)}


def test_folded_doubts():
    assert "ends with two numbers" in read("a;b 1 2\na 3 4\n").warnings
    assert "cut short at line 2" in read("a;b 12\na 3").warnings
    assert read(f"a {2**60 - 1}\n").totals == {"samples": 2**60 - 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1\na;b\n", "line 2: the stack has no cost"),
        ("a;b 1,234\n", "line 1: '1,234' is not a cost"),
        ("a 1\na;b", "line 2, where the file may be cut short"),
        ("a 1e30\n", "limit of 2^60"),
        ("a;" * 100_001 + "b 1\n", "limit of 100000 frames"),
        ("app 1 1.0: 1 cycles:\n\t10 f (a)\nrubbish\n", "line 3: 'rubbish' starts neither"),
    ],
    ids=range(6),
)
def test_damaged_text_is_named(content, cause):
    assert cause in refusal(content)


PERF_SCRIPT = """\
# cmdline : perf record -g
pool 2 worker 10/11 [003] 100.000000:     250 cpu-clock:u:
\t    4f0 square+0x3 (inlined)
\t    4f0 _Z4workv+0xffff018fd5dce000 (/bin/app (deleted))
\t    500 std::function<void (int)>::operator()(int) const (/bin/app)
\t      0 [unknown] ([unknown])

app 10/10 [000] 101.000000:     100 cpu-clock:u:
\tffffffff81000000 page_fault ([kernel.kallsyms])
\t    600 main (/bin/app)
  main.c:12

app 10/10 [000] 102.000000: cycles:
\t    600 main (/bin/app)
"""


def test_perf_script_with_stacks():
    report = read(PERF_SCRIPT)
    assert (report.totals, report.warnings) == ({"cpu-clock:u": 350, "cycles": 1}, "")
    assert {row["name"]: row["inclusive"]["cpu-clock:u"] for row in report.rows} == {
        "work()": 250,
        "std::function<void (int)>::operator()(int) const": 250,
        "[unknown]": 250,
        "page_fault": 100,
        "main": 100,
    }
    assert report.row("work()")["object"] == "/bin/app (deleted)"
    threads = {(row["pid"], row["tid"], row["name"]) for row in report.view("threads")}
    assert threads == {(10, 11, "pool 2 worker"), (10, 10, "app")}
    assert Report("--inlines", "input").row("square")["self"]["cpu-clock:u"] == 250
    assert [(row["file"], row["line"]) for row in report.view("graph") if row["caller"] == "main"] == [("main.c", 12)]


def test_perf_script_with_no_stacks():
    lines = "     cafe 7 1.5: 30 cycles:  4f0 f+0x1 (/bin/a)\n     :-1 -1 [000] 1.6: 12 cycles:  500 g (/bin/a)\n"
    assert read(lines.encode()).costs() == {"f": (30, 30), "g": (12, 12)}


@pytest.mark.parametrize(
    ("fields", "totals"),
    [
        ("[001] U     1.5: 30 cycles:  4f0", {"cycles": 30}),  # -F +misc
        ("1.5: 30 cycles:  7ffc10  4f0", {"cycles": 30}),  # -F +addr
        ("1.5: 30 cycles:  0  ffffffff810004f0", {"cycles": 30}),
        ("1.5: 30  4f0", {"samples": 1}),  # -F -event
    ],
)
def test_perf_script_with_other_fields(fields, totals):
    report = read(f"app 7 {fields} add+0x1 (/bin/a)\n")
    assert (report.totals, [row["name"] for row in report.rows]) == (totals, ["add"])
    assert [row["tid"] for row in report.view("threads")] == [7]


@pytest.mark.parametrize("fields", [" insn: 48 89 e5", " ilen: 3 insn: 48 89 e5", " ABI:2    AX:0x1  ilen: 3"])
@pytest.mark.parametrize("layout", ["  {}{}\n", "\n\t{}\n{}\n"], ids=["frame", "stack"])
def test_perf_script_with_fields_after_the_code(fields, layout):
    report = read("app 7 1.5: 30 cycles:" + layout.format("4f0 add+0x1 (/bin/a)", fields))
    assert report.totals == {"cycles": 30}
    assert [(row["name"], row["object"]) for row in report.rows] == [("add", "/bin/a")]


def test_perf_script_with_bytes_and_no_symbols():
    assert read("app 7 1.5: 30 cycles:  4f0 insn: 48 89 e5\n").costs() == {"[unknown]": (30, 30)}


def test_perf_script_of_a_tracepoint():
    report = read("app 7 [000] 1.5: sched:sched_switch: prev_comm=app prev_pid=7\n\t4f0 f (/bin/a)\n\n")
    assert (report.events, report.costs()) == (["sched:sched_switch"], {"f": (1, 1)})


STRINGS = [b"", b"samples", b"count", b"space", b"bytes", b"main", b"_Z5innerv", b"a.c", b"/bin/a"]
PPROF_FIELDS = [
    (2, message((1, 70), (1, 50), (2, 2), (2, 64))),
    (2, message((1, b"\x32"), (2, b"\x01\x10"))),
    (1, message((1, 1), (2, 2))),
    (1, message((1, 3), (2, 4))),
    (3, message((1, 9), (2, 0x7000), (3, 0x9000), (4, 0x1000), (5, 8))),
    (4, message((1, 50), (2, 9), (3, 0x7010), (4, message((1, 2), (2, 3))), (4, message((1, 1), (2, 20))))),
    (4, message((1, 70), (2, 9), (3, 0x7020))),
    (5, message((1, 1), (2, 5), (4, 7))),
    (5, message((1, 2), (3, 6), (4, 7))),
    *((6, text) for text in STRINGS),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_pprof_with_sparse_ids_inlining_and_a_bare_address(pack):
    report = read(pack(message(*PPROF_FIELDS)))
    assert report.totals == {"samples": 3, "space": 80}
    assert report.costs("space") == {"main": (16, 80), "0x1020": (64, 64)}
    assert Report("--inlines", "input").row("inner()")["self"]["space"] == 16


def test_damaged_pprof_is_named():
    whole = message(*PPROF_FIELDS)
    assert f"at byte {len(whole) - 8}: a field runs past the end" in refusal(whole[:-1])
    assert "at byte 0: location 70 does not exist" in refusal(message(*PPROF_FIELDS[:6], *PPROF_FIELDS[7:]))
    assert "2 values for 1 sample types" in refusal(message(*PPROF_FIELDS[:3], *PPROF_FIELDS[4:]))
    assert "string 8 does not exist" in refusal(message(*PPROF_FIELDS[:-1]))
    assert "cut short" in refusal(gzip.compress(whole)[:-4])

"""tacho annotate: its figures against counts known by construction, callgrind and binutils."""

import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest

from annotations import SOURCE, annotate, build_copy, counted, line_of, rows_under, source_rows
from commands import run, tacho
from profiles import Profile
from programs import functions


def objdump(program):
    rows = re.findall(r"^ +([0-9a-f]+):\t(.*)$", run("objdump", "-d", "--no-show-raw-insn", program).stdout, re.M)
    return {int(address, 16): text for address, text in rows}


@pytest.mark.parametrize("flags", [(), ("-fno-plt",), ("-fcf-protection", "-Wl,-z,ibtplt"), ("-O1", "-fno-builtin")])
def test_lines_have_their_executions(flags):
    rows = source_rows(counted(build_copy(*flags)[0]))
    expected = {"INLINED": 7000 + 1750, "NEVER": 0, "UNUSED": 0, "REPEAT": 7, "LIBRARY": 7, "CALL": 7, "OUTERMOST": 1}
    if "-O1" in flags and rows[line_of("NEVER")].cost:
        # The function's ret has been given that line, though abort never ran.
        expected["NEVER"] = None
    assert {mark: rows[line_of(mark)].runs for mark in expected} == expected
    assert rows[line_of("REPEAT")].cost > 7000
    assert rows[1].runs is None
    assert [row.text for row in rows.values()] == SOURCE.read_text().splitlines()


def test_costs_of_lines_match_addr2line():
    program, _ = build_copy("-static")
    path = counted(program, 20)
    own = [address for name in ("work", "fibonacci") for address in functions(program)[name]]
    steps = Profile(Path(path).absolute()).instructions_of(program)
    ran = [address for address in own if steps.get(address)]
    expected = Counter()
    for address, place in zip(ran, run("addr2line", "-e", program, *map(hex, ran)).stdout.splitlines(), strict=True):
        expected[int(re.search(r":(\d+)", place)[1])] += steps[address]
    rows = source_rows(path, "--function", "work", "--function", "fib*")
    assert {line: row.cost for line, row in rows.items() if row.cost} == expected


def test_calls_have_counts_and_inclusive_costs():
    path = counted(build_copy()[0])
    profile, rows = Profile(path), source_rows(path)
    call = rows[line_of("CALL")].calls["work"]
    assert (call.runs, call.cost) == (7, profile.inclusive("work"))
    outermost, recursive = (rows[line_of(mark)].calls["fibonacci"] for mark in ("OUTERMOST", "RECURSION"))
    assert (outermost.runs, outermost.cost) == (1, profile.self_cost("fibonacci"))
    assert (recursive.runs, recursive.cost) == (1972, 0)
    each, quarter = (rows[line_of(mark)].calls["inlined bump"].cost for mark in ("EACH", "QUARTER"))
    assert each == 4 * quarter >= rows[line_of("INLINED")].cost * 4 / 5


def test_hottest_lines_context_and_filters():
    path = counted(build_copy()[0])
    output, rows = annotate(path, "-C", 0), source_rows(path)
    hottest = [int(line) for line in re.findall(r"%  annotated\.c:(\d+) ", output)]
    assert len(re.findall(r"%  \S+:\d+ ", output.split("\n== ")[0])) == 10
    assert [rows[line].cost for line in hottest[:3]] == sorted(row.cost or 0 for row in rows.values())[:-4:-1]
    assert line_of("UNUSED") not in rows_under(output, SOURCE.name)
    assert "never ran: --context all" in output
    assert min(line for line, row in source_rows(path, "--function", "bump").items() if row.cost) == line_of("INLINED")
    focused = annotate(path, "--focus", "clear", "-C", "all")
    assert "never" not in focused
    assert re.search(r"^Filter:  --focus clear keeps [\d.]+% of all Ir$", focused, re.MULTILINE)
    assert rows_under(focused, SOURCE.name)[line_of("INLINED")].cost is None
    assert "inclusive cost was recorded" not in annotate(path, "--object", "libc.so*")


def test_recorded_run():
    program, _ = build_copy()
    tacho("record", "-q", "-o", "run.tacho", program, 10_000_000)
    rows = source_rows("run.tacho", "-e", "cpu")
    assert 80 < rows[line_of("CALL")].calls["work"].percent <= 100
    assert all(row.runs is None for row in rows.values())
    code = rows_under(annotate("run.tacho", "--asm", "--function", "main"), "main")
    assert ["<work>" in row.text for row in code.values() if "work" in row.calls] == [True]


def test_machine_code_matches_objdump():
    program, _ = build_copy()
    path, truth = counted(program), objdump(program)
    output = annotate(path, "--asm", "--function", "main", "--function", "clear")
    rows = rows_under(output, "main") | rows_under(output, "clear")
    assert set(rows) == {at for name in ("main", "clear") for at in functions(program)[name] if at in truth}
    for address, row in rows.items():
        if "call" in truth[address]:
            assert re.search("<.*>", truth[address])[0] in row.text
        if truth[address].startswith("j"):
            assert re.match(r"[ |]*[,`]-", row.text)
            assert re.match(r"[-|,` ]*->", rows[int(truth[address].split()[1], 16)].text)
    [library_call] = (row for row in rows.values() if "<strlen@plt>" in row.text)
    [repeat] = (row for row in rows.values() if "stos" in row.text)
    assert library_call.runs == 7 < library_call.cost
    assert (repeat.runs, repeat.cost) == (7, 7 * 1001)
    assert f"annotated.c:{line_of('CALL')}  work(argc" in output
    assert "mov %rsp, %rbp" in output
    assert "mov rbp, rsp" in annotate(path, "--asm", "--syntax", "intel")


def test_call_through_the_table_of_addresses():
    output = annotate(counted(build_copy("-fno-plt")[0]), "--asm", "--function", "main")
    assert re.search(r"call\w? \*0x\w+\(%rip\) <strlen>", output)


def test_stripped_code():
    program, _ = build_copy()
    work = functions(program)["work"].start
    run("strip", program)
    path = counted(program)
    rows = rows_under(annotate(path, "--asm", "-C", "all"), f"annotated+{work:#x}")
    assert sum(row.cost or 0 for row in rows.values()) == Profile(path).self_cost(f"annotated+{work:#x}")
    assert "compile it with -g" in annotate(path)


@pytest.mark.parametrize("addresses", ["yes", "no"])
def test_callgrind_file(addresses):
    program, _ = build_copy()
    run("valgrind", "--tool=callgrind", f"--dump-instr={addresses}", "--callgrind-out-file=out", program)
    rows = source_rows("out")
    assert rows[line_of("CALL")].calls["work"].runs == 7
    assert all(call.percent <= 100 for row in rows.values() for call in row.calls.values())
    assert rows[line_of("INLINED")].cost == source_rows(counted(program))[line_of("INLINED")].cost
    if addresses == "yes":
        assert [rows[line_of(mark)].runs for mark in ("INLINED", "REPEAT", "LIBRARY", "NEVER")] == [8750, 7, 7, 0]
    else:
        assert "--dump-instr=yes" in annotate("out", "--asm", status=1)


def test_moved_sources():
    program, source = build_copy()
    path = counted(program)
    source.parent.rename("moved")
    assert re.search(f"No source: {source}: No such file.*--source-dir.*--source-map", annotate(path))
    assert "not under project" in annotate(path, "--source-dir", "project")
    assert "INLINED" not in annotate(path, "--source-map", f"{str(source.parent)[:-1]}=moved")
    for option in ("--source-dir", "moved"), ("--source-map", f"{source.parent}/=moved"):
        assert "INLINED" in source_rows(path, *option)[line_of("INLINED")].text


def test_changed_source():
    program, source = build_copy()
    path = counted(program)
    assert "Warning" not in annotate(path)
    Path("old").mkdir()
    shutil.copy2(source, "old")
    os.utime(source, ns=(0, program.stat().st_mtime_ns + 1))
    assert "is newer than the binary that ran" in annotate(path)
    source.write_text("int short_now;\n")
    os.utime(source, (0, time.time() + 1))
    assert re.search("modified after the run.*\n.*past the end", annotate(path))
    assert "Warning" not in annotate(path, "--source-dir", "old")


@pytest.mark.parametrize(("linking", "evidence"), [("-Wl,--build-id", "build id"), ("-Wl,--build-id=none", "checksum")])
def test_changed_binary(linking, evidence):
    program, source = build_copy(linking)
    path = counted(program)
    Path("kept").mkdir()
    shutil.copy(program, "kept")
    run("gcc", "-g", "-O2", linking, source, "-o", program)
    assert re.search(f"never ran are unknown: .*has changed since the run: its {evidence} differs", annotate(path))
    assert all(row.runs is None for row in source_rows(path).values())
    assert "--binary-dir" in annotate(path, "--asm", "--function", "work", status=1)
    assert source_rows(path, "--binary-dir", "kept")[line_of("NEVER")].runs == 0


def test_separate_debug_file():
    program, _ = build_copy()
    run("objcopy", "--only-keep-debug", program, f"{program}.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)
    path = counted(program)
    assert source_rows(path)[line_of("NEVER")].runs == 0
    os.remove(f"{program}.debug")
    assert re.search("lines that never ran are unknown: .* has no line table", annotate(path))
    assert source_rows(path)[line_of("INLINED")].runs == 8750


def test_source_text_stays_text():
    odd = SOURCE.read_bytes().replace(b"EACH", b"\x1b[2J \xe9 \xc3\xa9\tx").replace(b"    sink += a", b"\tsink += a")
    program, _ = build_copy(content=b"\xef\xbb\xbf" + odd.replace(b"\n", b"\r\n"))
    rows = source_rows(counted(program))
    assert len(rows) == len(SOURCE.read_text().splitlines())
    assert rows[1].text == SOURCE.read_text().splitlines()[0]
    assert rows[line_of("INLINED")].text == "        sink += amount; /* INLINED */"
    assert rows[line_of("EACH")].text == "        bump(i); /* \\x1b[2J \\xe9 é      x */"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: path.write_text("int x;", encoding="utf-16"), "UTF-16"),
        (lambda path: run("truncate", "--size=65M", path), "limit of 64 MiB"),
    ],
)
def test_paths_that_are_no_source(make, cause):
    program, source = build_copy()
    path = counted(program)
    for name in source, program:
        name.unlink()
    make(source)
    os.mkfifo(program)
    assert re.search(f"No source: {source}: .*{cause}", annotate(path))
    assert f"{program}: not a regular file" in annotate(path, "--asm", "--function", "work", status=1)


@pytest.mark.parametrize(
    "option", [("-C", "-1"), ("--source-map", "old"), ("--source-dir", "absent"), ("--asm", "--syntax", "arm")]
)
def test_wrong_usage(option):
    assert option[-1] in tacho("annotate", *option, status=2).stderr

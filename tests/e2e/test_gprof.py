"""gmon.out and `tacho gprof`. The truth is GNU gprof's output, and files whose figures are known by construction."""

import gzip
import json
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from commands import run, tacho

HEADER = b"gmon" + struct.pack("<I12x", 1)


def gnu(*arguments):
    """Releases differ in their quirks."""
    if " 2.40" not in run("gprof", "--version").stdout:
        pytest.skip("the figures are those of GNU gprof 2.40")
    return run("gprof", "-b", *arguments).stdout


def assert_same(*arguments):
    assert tacho("gprof", "-b", *arguments).stdout.split("\n") == gnu(*arguments).split("\n"), arguments


def symbols(program):
    rows = (line.split() for line in run("nm", "--defined-only", program).stdout.splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def write_gmon(program, samples, arcs, path="gmon.out"):
    """For a 64-bit PIE. Samples are by address, and arcs are (caller's address, callee's, count)."""
    high = (symbols(program)["etext"] + 3) & ~3
    bins = [0] * (high // 4 + 2)
    for address, count in samples.items():
        bins[address * len(bins) // high] += count
    histogram = struct.pack(f"<BQQII15sc{len(bins)}H", 0, 0, high, len(bins), 100, b"seconds", b"s", *bins)
    Path(path).write_bytes(HEADER + histogram + b"".join(struct.pack("<BQQI", 1, *arc) for arc in arcs))


@pytest.fixture
def ring(build):
    return build.compile("gprof/ring.c", "-O0", "-pg", "-pie")


@pytest.fixture
def known(ring):
    """main calls dear once and ping once; they call leaf 1 and 3 times. leaf has 4 s, and dear 1 s."""
    at = symbols(ring)
    calls = [("main", "dear", 1), ("main", "ping", 1), ("dear", "leaf", 1), ("ping", "leaf", 3)]
    write_gmon(ring, {at["leaf"] + 16: 400, at["dear"] + 16: 100}, [(at[a] + 8, at[b], n) for a, b, n in calls])
    return ring


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("ring.c", "-O0"),
        ("ring.c", "-O2 -no-pie"),
        ("ring.c", "-O0 -static"),
        ("ring.c", "-O1 -m32"),
        ("ring.c", "-O0 -m32 -no-pie"),
        # GNU gprof gives some inline functions the wrong file with DWARF 5.
        ("shapes.cpp", "-O0 -gdwarf-4"),
        ("shapes.cpp", "-O2 -gdwarf-4"),
        ("waves.f90", "-O0"),
        ("waves.f90", "-O2"),
    ],
)
def test_real_runs_equal_gnu(build, source, flags):
    compiler = {"c": "gcc", "cpp": "g++", "f90": "gfortran"}[source.split(".")[1]]
    program = build.compile(f"gprof/{source}", "-pg", *flags.split(), compiler=compiler)
    run(program)
    # GNU gprof's -l fails on some optimised code, and finds other lines in what is inlined.
    by_line = ["-l", "-l -A -x"] if source == "ring.c" or "-O0" in flags else []
    for options in "", "-z", "--no-demangle", "-A", *by_line:
        assert_same(*options.split(), program)
    assert sorted(tacho("gprof", "-C", program).stdout.splitlines()) == sorted(gnu("-C", program).splitlines())
    assert "another binary" not in tacho("gprof", program).stderr


@pytest.mark.parametrize(
    "options",
    [
        *("-P", "-Q", "-pleaf", "-Pleaf", "--flat-profile=ring.c", "-p:ping", "-pring.c:pong", "-l -pring.c:9"),
        *("-qdear", "-Qping", "-f dear", "-F ping", "-e dear", "-E dear", "-k ping/pong", "-a", "-Aping -t 1"),
        *("-Jleaf", "-A -p -q -C", "-L -w 120 --inline-file-names", "-pnothing", "--demangle=gnu-v3"),
    ],
)
def test_options_equal_gnu(known, options):
    assert_same(*options.split(), known)


def test_random_graphs_equal_gnu(build, seed):
    program = build.compile("gprof/shapes.cpp", "-pg", "-O0", compiler="g++")
    chance = random.Random(seed)
    at = {name: address for name, address in symbols(program).items() if re.match("_ZNK?St|main$", name)}
    names = chance.sample(sorted(at), chance.randint(2, 24))
    samples = {at[name] + chance.randrange(12): chance.choice([1, 1, 2, 700]) for name in names[:: 1 + seed % 4]}
    arcs = [
        (at[chance.choice(names)] + 4, at[chance.choice(names)], chance.choice([1, 1, 2, 3, 10**8]))
        for _ in range(chance.randint(1, 2 * len(names)))
    ]
    write_gmon(program, samples, arcs)
    assert_same(program)
    assert_same(*(f"-{letter}{chance.choice(names)}" for letter in chance.sample("eEfFnNPq", 2)), program)


def test_defaults_sums_and_gzip(known):
    shutil.copy(known, "a.out")
    assert_same()
    Path("packed").write_bytes(gzip.compress(Path("gmon.out").read_bytes()))
    assert tacho("gprof", "-b", "a.out", "gmon.out", "packed").stdout == gnu("a.out", "gmon.out", "gmon.out")
    gnu("-s", "a.out", "gmon.out", "gmon.out")
    theirs = Path("gmon.sum").read_bytes()
    Path("gmon.sum").unlink()
    assert tacho("gprof", "-s", "a.out", "gmon.out", "packed").stdout == ""
    assert Path("gmon.sum").read_bytes()[len(HEADER) :] == theirs[len(HEADER) :]


def test_sum_keeps_what_overflows_a_record(ring):
    at = symbols(ring)
    write_gmon(ring, {at["leaf"] + 16: 60000}, [(at["dear"], at["leaf"], 4 * 10**9)])
    tacho("gprof", "-s", ring, "gmon.out", "gmon.out")
    assert gnu(ring, "gmon.sum") == gnu(ring, "gmon.out", "gmon.out")


def test_report_divides_time_by_calls(known):
    rows = {row["name"]: row for row in json.loads(tacho("report", "--json", known, "gmon.out").stdout)["rows"]}
    seconds = {name: row["inclusive"]["cpu"] / 1e9 for name, row in rows.items()}
    assert seconds == {"main": 5, "leaf": 4, "ping": 3, "dear": 2}
    assert rows["leaf"]["calls"] == 4
    assert "leaf" in tacho("export", "--to", "callgrind", "gmon.out", known).stdout
    assert "needs the executable" in tacho("report", "gmon.out", status=1).stderr


def test_no_time_and_no_calls_are_explained(ring):
    write_gmon(ring, {}, [])
    assert_same(ring)
    assert re.search("libraries.*sleeping.*threads.*tacho record", tacho("gprof", ring).stderr)
    assert "compile with -pg" in tacho("gprof", "-q", ring, status=1).stderr


def test_cut_and_foreign_files_are_refused(known, build):
    for flags in ["-O2", "-no-pie"], ["-O1", "-m32"], ["-O2"]:
        other = build.compile("gprof/ring.c", "-pg", *flags, compiler="gcc")
        assert "from another binary" in tacho("gprof", other, status=1).stderr
    whole = Path("gmon.out").read_bytes()
    for size in 4, 20, 30, 100, len(whole) - 1:
        Path("gmon.out").write_bytes(whole[:size])
        assert "gmon.out: is cut short" in tacho("gprof", known, status=1).stderr


def test_other_options_are_refused_by_name(known):
    assert "--static-call-graph" in tacho("gprof", "-c", known, status=2).stderr


def test_moved_source_is_found(tmp_path):
    Path("old.c").write_text("void f(void) {}\nint main(void) { f(); }\n")
    run("gcc", "-g", "-pg", "old.c")
    run("./a.out")
    Path("moved").mkdir()
    Path("old.c").rename("moved/old.c")
    assert "try -I" in tacho("gprof", "-A").stderr
    assert_same("-A", "-I", f"nowhere:{tmp_path}/moved")


def test_a_callers_share_is_measured_in_other_profiles(build):
    """dear makes 4 of leaf's 20 calls, and 160 of its 192 rounds."""
    program = build.compile("gprof/ring.c", "-O1")
    tacho("count", "-o", "c.tacho", program)
    text = tacho("gprof", "-b", "c.tacho").stdout
    shares = dict(re.findall(r"([\d.]+) +0\.00 +(?:4|16)/20 +(dear|ping)", text))
    by_caller = {name: float(cost) for cost, name in shares.items()}
    assert by_caller["dear"] / by_caller["ping"] == pytest.approx(5, rel=0.01)
    assert re.search(r" 4\+24 +<cycle \d+ as a whole>", text)
    assert re.search(r"##### -> KEEP void unused", tacho("gprof", "-Aring.c", "c.tacho").stdout)


def test_stacks_give_exact_shares():
    Path("folded").write_text("main;a;leaf 30\nmain;b;leaf 10\nmain;b;leaf;deep 5\n")
    result = tacho("gprof", "-b", "-qleaf", "folded")
    assert re.search(r"10\.00 +5\.00 +0/0 +b .*\n +30\.00 +0\.00 +0/0 +a ", result.stdout)
    assert "no counts of calls" in result.stderr


def test_seconds_and_calls_of_one_run(build):
    tacho("record", "--calls", "-o", "r.tacho", build.compile("gprof/ring.c", "-O1"))
    text = tacho("gprof", "-b", "r.tacho").stdout
    assert re.search(r" 20 +[\d.]+ +[\d.]+  leaf\n", text)
    assert re.search(r" 1\+176 +fib ", text)

"""`tacho callgrind_annotate` beside the real one, and on profiles that the real one cannot read."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

from commands import PROJECT, run, tacho

RULE = "-" * 80 + "\n"
FLAGS = [
    ["--threshold=100", "--tree=both"],
    ["--inclusive=yes", "--context=1"],
    ["--show-percs=no", "--threshold=90", "--tree=caller", "--context=0"],
]
# Inlined code, recursion, shortened lines, an open call, an empty function, and lines 0 and past the file's end.
ODD_FILE = """version: 1
creator: callgrind-3.19.0
pid: 7
cmd:  ./app x
part: 1
thread: 2
desc: Trigger: Program termination
desc: Option: --hidden
events: A Bee C
summary: 20000 300 0
ob=/bin/app
fl={here}/a.c
fn=main
0 7
3 1000 10
cfn=f
calls=2000 20
3 9000 100
cob=/lib/b.so
cfi=b.c
cfn=g
calls=3 2
4 5000 50
fi=h.h
5 2000 0 0
cfi={here}/a.c
cfn=f
calls=1 20
5 100 1
fe={here}/a.c
40 500
cfn=f
calls=0 20
40 77
fn=f
20 6000 100 0
cfn=f'2
calls=5 20
20 3000 1
fn=f'2
20 3000 1
cfn=f'2
calls=5 20
20 2000 1
fn=empty
ob=/lib/b.so
fl=b.c
fn=g
2 4000 50
9 900 -1200
ob=???
fl=???
fn=unknown
0 400
totals: 17807 -1039 0
"""


def settled(listing):
    """Without the real one's warning boxes, and in one order wherever its order changes from run to run."""
    listing = re.sub(r"(?m)^(@@.*\n)+\n", "", listing)
    first, *files = re.split(rf"(?={RULE}(?:-- \w+-annotated|The following|.*\n{RULE}.*events annotated))", listing)
    text = first + "".join(sorted(files))
    for mark in r".* < .*", r".* >   .*", r".* => .*", r"  \S+":
        text = re.sub(rf"(?m)(^{mark}\n)+", lambda rows: "".join(sorted(rows[0].splitlines(keepends=True))), text)
    return text.splitlines()


def compare(*arguments):
    ours = tacho("callgrind_annotate", *arguments)
    assert settled(ours.stdout) == settled(run("callgrind_annotate", *arguments).stdout)
    return ours


def costs(listing):
    rows = re.findall(r"(?m)^ *([\d,]+) +\?\?\?:(.*)$", listing)
    return {name: int(cost.replace(",", "")) for cost, name in rows}


@pytest.fixture
def odd():
    Path("include").mkdir()
    for name, length in ("a.c", 42), ("b.c", 5), ("include/h.h", 30), ("unused.c", 1):
        Path(name).write_text("".join(f"\tline {number}\n" for number in range(1, length + 1)))
    Path("callgrind.out.7").write_text(ODD_FILE.format(here=Path.cwd()))
    return "callgrind.out.7"


@pytest.mark.parametrize(
    "flags",
    [
        *FLAGS,
        ["-I=include", "--include=/nowhere/", "--context=2"],
        ["--show=Bee,A", "--sort=Bee:50,A:90", "--threshold=100"],
        ["--sort=C", "--tree=calling", "--threshold=99.5%"],
        ["--sort=Bee:90,A", "--inclusive=yes"],
        ["--threshold=0"],
    ],
)
def test_an_odd_file(odd, flags):
    assert "shown as their caller's own cost" in compare(*flags, odd).stderr


@pytest.mark.parametrize("source", ["a.c", "h.h", "unused.c"])
def test_a_named_source(odd, source):
    assert "-- User-annotated source" in compare("--auto=no", "-I=include", odd, source).stdout


def test_the_usual_file_is_the_first_by_name(odd):
    shutil.copy(odd, "callgrind.out.10")
    ours = compare()
    assert ours.stdout.startswith("Reading data from 'callgrind.out.10'")
    assert "first by name of 2" in ours.stderr


@pytest.mark.parametrize(
    ("source", "arguments", "options"),
    [
        (PROJECT / "bench/workloads/containers.cpp", [1], ["--cache-sim=yes", "--branch-sim=yes"]),
        (PROJECT / "examples/solver.f90", [20, 5], ["--dump-instr=yes", "--collect-jumps=yes"]),
        (PROJECT / "bench/workloads/fib.c", [22], ["--combine-dumps=yes", "--dump-every-bb=20000"]),
    ],
    ids=["caches", "jumps", "parts"],
)
def test_callgrinds_own_files(build, source, arguments, options):
    program = build.compile(source)
    run("valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=theirs", *options, program, *arguments)
    for flags in FLAGS:
        ours = compare(*flags, "theirs")
        assert ("the total is the last part's" in ours.stderr) == ("--combine-dumps=yes" in options)


def test_gzip_crlf_and_a_byte_order_mark_change_nothing(odd):
    clean = tacho("callgrind_annotate", "--tree=both", odd).stdout
    path = Path(odd)
    path.write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n")))
    assert tacho("callgrind_annotate", "--tree=both", odd).stdout == clean


def test_other_formats_count_recursion_once():
    Path("stacks").write_text("main;f;f;g 30\nmain;f 5\nmain;g 2\nmain 1\n")
    tacho("merge", "-o", "stacks.tacho", "stacks")
    for path in "stacks", "stacks.tacho":
        flags = "callgrind_annotate", "--show-percs=no", "--threshold=100", path
        assert costs(tacho(*flags).stdout) == {"g": 32, "f": 5, "main": 1}
        assert costs(tacho(*flags, "--inclusive=yes").stdout) == {"main": 38, "f": 35, "g": 32}


def test_namesakes_in_two_objects_do_not_pass_the_total():
    Path("script").write_text("app 1 1.0: 7 cycles:\n\t10 [unknown] (/lib/a.so)\n\t20 [unknown] (/bin/app)\n\n")
    listing = tacho("callgrind_annotate", "--show-percs=no", "--threshold=100", "--inclusive=yes", "script").stdout
    assert list(costs(listing).values()) == [7, 7]


def test_control_characters_stay_text():
    Path("a.c").write_text("\x1b[2J\n")
    Path("file").write_text("cmd: \x1b[2J\nevents: A\nfl=a.c\nfn=\x1b[2J\n1 5\n")
    listing = tacho("callgrind_annotate", "file").stdout
    assert "\x1b" not in listing
    assert listing.count("[2J") == 3


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--auto=maybe"], 2, "--auto needs yes or no"),
        (["--tree=up"], 2, "--tree needs"),
        (["--context=-1"], 2, "--context needs"),
        (["--sort=A:101"], 2, "from 0 to 100"),
        (["--show=Q"], 1, "no event 'Q'; it has A Bee C"),
        (["callgrind.out.7", "gone.c"], 1, "source file gone.c"),
    ],
)
@pytest.mark.usefixtures("odd")
def test_refusals(arguments, status, words):
    assert words in tacho("callgrind_annotate", *arguments, status=status).stderr

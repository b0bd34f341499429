"""tacho valgrind and tacho callgrind_control, beside the real valgrind."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from callgrind_file import CallgrindFile
from commands import TACHO, run, started, tacho

OWN = "leaf", "step", "descend", "worker"
CALLGRIND = TACHO, "valgrind", "--tool=callgrind"
CACHES = "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64"


@pytest.fixture(scope="module")
def phases(build):
    return build.compile("phases.c", "-O1", "-pthread", "-Wl,-z,now")


@pytest.fixture(autouse=True)
def _without_the_users_options(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("VALGRIND_OPTS", raising=False)


def names():
    return sorted(path.name for path in Path().iterdir())


def is_own(name):
    return name.split("'")[0] in OWN


def own_costs(path):
    """Contexts end at main, since the two tools name its callers differently."""
    costs = CallgrindFile(path).self_cost.items()
    return {re.sub(r"(?<='main)'.*", "", name): cost for name, cost in costs if is_own(name) and cost}


def in_both(*arguments):
    """Runs each tool in a folder of its own, and returns the folders and the messages."""
    results = []
    for name, tool in ("ours", [TACHO, "valgrind"]), ("theirs", ["valgrind"]):
        Path(name).mkdir()
        results.append((Path(name), run(*tool, *arguments, status=3, cwd=name).stderr))
    return results


@pytest.mark.parametrize(
    "flags",
    [
        "--compress-pos=no --compress-strings=no",
        "--dump-line=no",
        "--separate-threads=yes",
        "--separate-threads=yes --dump-after=step",
        "--dump-before=step",
        "--dump-after=descend --zero-before=descend",
        "--toggle-collect=step",
        "--toggle-collect=step --collect-atstart=yes",
        "--collect-atstart=no --toggle-collect=desc*",
        "--fn-skip=leaf",
        "--separate-callers=1",
        "--separate-recs=3",
    ],
)
def test_files_triggers_and_costs_equal_callgrinds(phases, flags):
    common = "--tool=callgrind", "--callgrind-out-file=out", "--dump-instr=yes", "--separate-recs=1"
    ours, theirs = (
        {
            path.name: (re.findall(r"Trigger: .*|^part: .*|^thread: .*|^positions: .*", text, re.M), own_costs(path))
            for path in folder.iterdir()
            for text in [path.read_text()]
        }
        for folder, _ in in_both(*common, *flags.split(), phases, "thread", "dump")
    )
    assert any(costs for _, costs in theirs.values())
    assert ours == theirs


@pytest.mark.parametrize("flags", [[], ["--compress-pos=no"], ["--dump-instr=yes", "--collect-jumps=yes"]])
def test_callgrind_annotate_shows_the_same_lines(phases, flags):
    def annotated(folder):
        result = run("callgrind_annotate", "--show-percs=no", "--threshold=100", folder / "out")
        assert not result.stderr
        return [line.split() for line in result.stdout.splitlines() if re.search(r"sink\+\+|rounds--", line)]

    ours, theirs = in_both("--tool=callgrind", "--callgrind-out-file=out", *flags, phases)
    assert annotated(ours[0]) == annotated(theirs[0]) != []


@pytest.mark.parametrize("tool", ["callgrind", "cachegrind"])
def test_the_summary_has_valgrinds_layout(phases, tool):
    def layout(messages):
        summary = messages[re.search(r"==\d+== (Events|I   refs)", messages).start() :]
        return re.sub(r" *\d[\d,.]*", "N", summary)

    ours, theirs = in_both(f"--tool={tool}", "--cache-sim=yes", "--branch-sim=yes", *CACHES, phases)
    assert layout(ours[1]) == layout(theirs[1])
    (written,) = ours[0].iterdir()
    total = int(re.search(r"^summary: (\d+)", written.read_text(), re.M)[1])
    assert f" {total:,}\n" in ours[1]


def test_cg_annotate_shows_the_same_functions(phases):
    def rows(folder):
        (written,) = folder.iterdir()
        text = run("cg_annotate", "--auto=no", "--show=Ir,Bc", "--show-percs=no", "--threshold=0", written).stdout
        return sorted(line.split() for line in text.splitlines() if is_own(line.split(":")[-1]))

    ours, theirs = in_both("--tool=cachegrind", "--branch-sim=yes", phases, "dump", "thread")
    assert rows(ours[0]) == rows(theirs[0]) != []


@pytest.mark.parametrize("traces", ["no", "yes"])
def test_children_have_files_of_their_own(phases, traces):
    result = run(*CALLGRIND, "-q", "--dump-instr=yes", f"--trace-children={traces}", phases, "fork", "exec", status=3)
    parent, forked, executed = (f"callgrind.out.{pid}" for pid in result.stdout.split())
    assert names() == sorted([parent, forked, *[executed] * (traces == "yes")])
    assert set(own_costs(forked)) == {"leaf"}
    assert not result.stderr


def test_a_child_does_not_replace_its_parents_file(phases):
    child = run(*CALLGRIND, "--callgrind-out-file=out", phases, "fork", status=3).stdout.split()[1]
    assert names() == ["out", f"out.pid{child}"]


def test_options_come_from_files_and_the_environment(phases, monkeypatch):
    Path(".valgrindrc").write_text("\ufeff--memcheck:leak-check=full\r\n--callgrind:collect-bus=yes\r\n")
    monkeypatch.setenv("VALGRIND_OPTS", "--collect-systime=usec --callgrind-out-file=lost --log-file=%q{NAME}.log")
    monkeypatch.setenv("NAME", "a b")
    result = run(*CALLGRIND, "--fair-sched=yes", "--callgrind-out-file=%q{NAME}%%.%p", phases, status=3)
    assert names() == [".valgrindrc", f"a b%.{result.stdout.strip()}", "a b.log"]
    assert "Events    : Ir Ge sysCount sysTime\n" in Path("a b.log").read_text()
    assert not result.stderr


def test_combined_dumps_add_up_to_the_summary(phases):
    result = run(*CALLGRIND, "--combine-dumps=yes", "--callgrind-out-file=out", phases, "dump", "dump", status=3)
    totals = [int(total) for total in re.findall(r"^totals: (\d+)", Path("out").read_text(), re.M)]
    assert (names(), len(totals)) == (["out"], 3)
    assert f"Collected : {sum(totals)}\n" in result.stderr
    assert f"{sum(totals):,}" in tacho("report", "out").stdout


def test_a_pipe_gets_every_part(phases):
    output = run(*CALLGRIND, "--callgrind-out-file=/dev/stdout", phases, "dump", status=3).stdout
    assert re.findall(r"^part: (.*)", output, re.M) == ["1", "2"]


def test_counts_that_cannot_be_written_are_saved_elsewhere(phases, monkeypatch):
    monkeypatch.setenv("TMPDIR", ".")
    result = run(*CALLGRIND, "--dump-instr=yes", "--callgrind-out-file=/dev/full", phases, status=1)
    assert CallgrindFile(re.search(r"saved as (\S+)", result.stderr)[1]).calls["main", "step"] == 2


def test_periodic_dumps_lose_nothing(phases):
    run(*CALLGRIND, "--dump-instr=yes", "--callgrind-out-file=whole", phases, "long", status=3)
    run(
        *CALLGRIND, "--dump-instr=yes", "--callgrind-out-file=cut", "--dump-every-bb=10000000", phases, "long", status=3
    )
    parts = list(Path().glob("cut*"))
    assert 2 <= len(parts) <= 11
    assert sum(own_costs(part).get("leaf", 0) for part in parts) == own_costs("whole")["leaf"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("true", "memcheck"),
        ("--tool=massif true", "massif is not supported"),
        ("--tool=callgrind", "name a program"),
        ("--tool=callgrind --cacheuse=yes true", "--cacheuse=yes is not supported"),
        ("--tool=callgrind --separate-callers2=f true", "--separate-callers2=f is not supported"),
        ("--tool=cachegrind --dump-instr=yes true", "not an option of cachegrind"),
        ("--tool=callgrind --dump-instr=1 true", "takes yes|no"),
        ("--tool=callgrind --callgrind-out-file=%q{UNSET_HERE} true", "UNSET_HERE is not set"),
        ("--tool=callgrind --callgrind-out-file=no/folder true", "cannot write no/folder"),
        ("--tool=callgrind --instru-at-start=no true", "did you mean --instr-atstart=no?"),
        ("--tool=callgrind \u2013dump-instr=yes true", "did you mean --dump-instr=yes?"),
        ("\u2014tool=callgrind true", "did you mean --tool=callgrind?"),
    ],
)
def test_refusals_name_the_cause(words, complaint):
    assert complaint in tacho("valgrind", *words.split(), status=1).stderr
    assert not names()


@pytest.mark.parametrize(
    ("words", "status", "meant"),
    [
        ("count \u2013cache true", 125, "--cache"),
        ("count -cache true", 125, "--cache"),
        ("record --ouptut=x true", 125, "--output=x"),
        ("report file \u2212\u2212view flat", 2, "--view"),
        ("report -\u2013view=flat file", 2, "--view=flat"),
        ("export \u2013o x file", 2, "-o"),
        ("callgrind_control \u2014zero 1", 2, "--zero"),
        ("\u2013version", 2, "--version"),
        ("reprot", 2, "report"),
    ],
)
def test_every_command_suggests_the_spelling(words, status, meant):
    assert f"did you mean {meant}?" in tacho(*words.split(), status=status).stderr


def test_links_run_the_commands():
    for name in "gprof", "valgrind", "callgrind_annotate", "callgrind_control":
        assert f"tacho {name} " in run(TACHO.parent / "drop-ins" / name, "--help").stdout


def wait_for_pause(child):
    while child.stdout.readline() not in ("waiting\n", ""):
        pass


def go_on(child):
    child.stdin.write("\n")
    child.stdin.flush()
    wait_for_pause(child)


def test_control_dumps_zeroes_pauses_and_looks(phases):
    def step_calls(path):
        return CallgrindFile(path).calls["main", "step"]

    with started(*CALLGRIND, "--dump-instr=yes", "--callgrind-out-file=out", phases, *["wait"] * 5) as child:

        def control(*words):
            return tacho("callgrind_control", *words, child.pid).stdout

        pid = int(child.stdout.readline())
        wait_for_pause(child)
        assert control() == f"PID {pid}: {phases} wait wait wait wait wait\n"
        assert re.search(r"await_line \(1 x\)\n.* main \(1 x\)", control("-b"))
        assert "await_line (1 x)" in tacho("control", pid, "backtrace").stdout
        assert "Number of threads: 1" in control("-s")
        assert re.search(r"Th 1 +[\d,]{6}", control("-e"))
        control("-d", "first")
        assert "Trigger: dump first\n" in Path("out.1").read_text()
        assert step_calls("out.1") == 1
        go_on(child)
        control("-z")
        control("-i", "off")
        go_on(child)
        control("--instr=on")
        go_on(child)
        control("--dump=second")
        assert step_calls("out.2") == 1
        go_on(child)
        control("-k")
        assert child.wait(10) == -signal.SIGKILL
    assert step_calls("out") == 1
    assert names() == ["out", "out.1", "out.2"]


def test_control_finds_runs_by_itself(phases):
    """In a network of its own, where it cannot reach the user's other runs."""
    alone = "unshare", "--map-root-user", "--net"
    if not shutil.which("unshare") or subprocess.run([*alone, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this machine allows no network namespace")
    script = """
        callgrind_control
        mkfifo input output
        valgrind --tool=callgrind --callgrind-out-file=out "$0" wait <input >output &
        exec 3>input 4<output
        read pid <&4; read waiting <&4
        callgrind_control -d; callgrind_control -d again phases; callgrind_control other || echo refused
        echo >&3; wait
    """
    environment = {**os.environ, "PATH": f"{TACHO.parent / 'drop-ins'}:{os.environ['PATH']}"}
    output = re.sub(r"PID \d+", "PID", run(*alone, "sh", "-c", script, phases, env=environment).stdout)
    assert output == "No active callgrind runs detected.\n" + f"PID: {phases} wait\n  OK.\n" * 2 + "refused\n"
    assert names() == ["input", "out", "out.1", "out.2", "output"]


def test_killing_tacho_leaves_the_counts_so_far(phases):
    with started(*CALLGRIND, "--dump-instr=yes", "--callgrind-out-file=out", phases, "wait") as child:
        wait_for_pause(child)
        deadline = time.monotonic() + 20
        while not Path("out").stat().st_size and time.monotonic() < deadline:
            time.sleep(0.1)
        os.killpg(child.pid, signal.SIGKILL)
    assert CallgrindFile("out").calls["main", "step"] == 1
    assert "Trigger: Unfinished" in Path("out").read_text()
    assert names() == ["out"]

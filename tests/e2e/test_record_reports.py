"""The views of a recorded profile, and tacho doctor."""

import os
import re
import time

import pytest

from commands import run
from programs import SOURCES, functions
from recorders import in_every_mode, in_modes
from recordings import about


@in_every_mode
def test_usage(recorder):
    start = time.monotonic()
    recording = recorder.scenario("busy.c", "known_usage")
    elapsed = time.monotonic() - start
    usage = recording.usage
    # Starting up reads and faults a little, and the program prints its measurements.
    assert 30_000_000 <= usage["bytes read"] < 30_100_000
    assert 10_000_000 <= usage["bytes written"] < 10_001_000
    assert 3000 <= usage["read calls"] < 3050
    assert 2000 <= usage["write calls"] < 2010
    assert 20_000 <= usage["minor faults"] < 22_000
    assert usage["major faults"] < 100
    assert 20_000 * 4096 * 0.95 <= usage["peak resident size"] < 20_000 * 4096 * 1.5
    assert 1 << 30 <= usage["peak virtual size"] < 1.2 * (1 << 30)
    assert 90 <= usage["voluntary switches"] <= usage["machine switches"] - usage["forced switches"]
    assert usage["user time"] + usage["system time"] == about(recording.measured["process"])
    assert 0.1 + recording.measured["process"] * 0.9 < usage["real time"] < elapsed
    machine = sum(value for name, value in usage.items() if re.fullmatch("machine .* time", name))
    assert 0.5 * usage["real time"] < machine < 2 * usage["real time"] * os.cpu_count()
    assert usage["machine interrupts"] > 0


def test_usage_includes_children(recorder, stage):
    usage = recorder.record("sh", "-c", '"$0" known_usage; "$0" known_usage', stage.threaded("busy.c")).usage
    assert 60_000_000 <= usage["bytes read"] < 60_200_000
    assert 40_000 <= usage["minor faults"] < 44_000


@in_modes("as-is", "perf-refused")
def test_views_agree(recorder, stage):
    program = stage.threaded("busy.c")
    recording = recorder.record(program, "split", flags=())
    [heavy] = recording.rows_named("heavy")
    total = recording.flat["totals"]["cpu"]

    assert recording.flat["events"] == ["cpu", "wall"]
    assert (heavy["object"], heavy["file"], heavy["calls"]) == (str(program), str(SOURCES / "busy.c"), None)
    assert "heavy(void)" in (SOURCES / "busy.c").read_text().splitlines()[heavy["line"] - 1]
    edges = [edge for edge in recording.view("graph")["rows"] if edge["callee"] == "heavy"]
    assert [(edge["caller"], edge["inclusive"]) for edge in edges] == [("split", heavy["inclusive"])]
    for view in "tree", "threads", "objects":
        assert sum(row["self"].get("cpu") or 0 for row in recording.view(view)["rows"]) == total, view

    tree = recording.view("tree")["rows"]
    depths = {row["name"]: row["depth"] for row in tree}
    assert depths["heavy"] == depths["light"] == depths["split"] + 1 == depths["main"] + 2
    inverted = recording.view("tree", "--bottom-up")["rows"]
    assert [row["name"] for row in inverted[:3]] == ["heavy", "split", "main"]

    [executable] = recording.view("objects", "--object", "busy")["rows"]
    [(start, size)] = [(row["address"], row["size"]) for row in executable["functions"] if row["name"] == "heavy"]
    assert range(int(start, 16), int(start, 16) + size) == functions(program)["heavy"]

    header = recording.text().partition("heavy")[0]
    for fact in f"{program} split", time.strftime("%Y"), recording.sampler, "Samples":
        assert fact in header
    assert "heavy" in recording.process.stderr
    assert "tacho report" in recording.process.stderr
    for view in "graph", "tree", "threads", "objects", "usage":
        assert str(program.name) in recording.text("--view", view)


def test_quiet_run_prints_nothing(recorder):
    recorder.need_perf()
    lines = recorder.scenario("busy.c", "signal_frame").process.stderr.splitlines()
    # A busy machine is a true cause for a warning.
    assert [line for line in lines if "tacho was held up" not in line] == []


def findings(text):
    return dict(re.findall(r"^(\w.*?)  +(yes|no)\b", text, re.MULTILINE))


@in_every_mode
def test_doctor(recorder):
    text = recorder.tacho("doctor").stdout
    found = findings(text)
    allowed = {"perf sampler": "user", "kernel stacks": "kernel", "hardware counters": "cycles"}
    assert {kind for name, kind in allowed.items() if found.get(name) == "yes"} == set(recorder.perf_allows)
    assert found["ptrace sampler"] == found["counting engine"] == found["debug info for libc"] == "yes"
    assert text.count("cost:") == text.count("cure:") == list(found.values()).count("no")
    assert f"will use the {recorder.record('true').sampler} sampler" in text


def test_doctor_when_nothing_is_allowed(stage, monkeypatch):
    # The leak checker needs ptrace.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    text = run(stage.compile("refuse.c"), "perf,ptrace", stage.tacho, "doctor").stdout
    found = findings(text)
    assert found["perf sampler"] == found["ptrace sampler"] == found["attaching in full"] == "no"
    assert "a filter is on" in text
    assert "cannot sample" in text


def test_doctor_knows_that_stacks_can_be_read_from_a_file(stage):
    assert findings(run(stage.compile("refuse.c"), "vm", stage.tacho, "doctor").stdout)["stacks of waits"] == "yes"


@in_modes("unprivileged")
def test_doctor_without_locked_memory(recorder):
    recorder.need_perf()
    text = run("prlimit", "--memlock=0", *recorder.command, "doctor").stdout
    if findings(text)["perf sampler"] == "no":
        pytest.skip("this user's other recordings hold all the memory that perf locks for free")
    assert findings(text)["sample buffers"] == "no"
    assert "ulimit -l" in text

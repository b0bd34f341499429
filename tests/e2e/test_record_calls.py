"""`tacho record --calls`: counts against the program's construction, and times against its own clocks."""

import os
import re
import signal
from pathlib import Path

import pytest

from commands import tacho
from recorders import finish, in_every_mode, in_modes, wait_until_written, with_each_sampler
from recordings import NANOSECONDS, Recording, about

FLAGS = "-q", "--calls"


def record(recorder, scenario):
    return recorder.scenario("timed_calls.c", scenario, "-O2", flags=FLAGS)


def calls(recording, name):
    return sum(row["calls"] or 0 for row in recording.rows_named(name))


@in_every_mode
def test_callers_share_by_stacks_not_by_counts(recorder):
    recording = record(recorder, "callers")
    recording.check_cpu("often", "once")
    edges = {row["caller"]: row for row in recording.view("graph")["rows"] if row["callee"] == "work"}
    assert {name: edge["calls"] for name, edge in edges.items()} == {"often": 50, "once": 1}
    for name, edge in edges.items():
        recording.check_share(edge["inclusive"]["cpu"] / NANOSECONDS, recording.measured[name])
    assert calls(recording, "too_quick") == 1
    assert recording.wall("doze") == about(recording.measured["doze"])
    assert recording.wall("main") >= recording.wall("doze") + recording.cpu("once")
    assert [thread["name"][:11] for thread in recording.threads if thread["tid"]] == ["timed_calls"]
    assert not any("tacho-engine" in (row["object"] or "") for row in recording.flat["rows"])


@with_each_sampler
def test_threads_and_children(recorder):
    recording = record(recorder, "family")
    recording.check_cpu("in_thread", "in_child", "once")
    assert calls(recording, "work") == 1 + 3 + 51
    assert calls(recording, "too_quick") == 100 + 1
    assert calls(recording, "family") == 1
    assert calls(recording, "_start") == 2


@in_every_mode
def test_own_time_is_apart(recorder):
    recording = record(recorder, "storm")
    expected = {"too_quick": 40_000_000, "ping": 10_000_001, "pong": 10_000_000, "dive": 5000}
    assert {name: calls(recording, name) for name in expected} == expected
    assert calls(recording, "on_tick") == recording.measured["on_tick"] > 0
    own = recording.cpu("[tacho: counting calls]")
    assert own > 0
    assert recording.cpu("main") <= recording.total_cpu - own
    # The ptrace sampler takes some 40 samples here, and all of them may fall in tacho.
    if "ptrace sampler" not in recording.text():
        assert own > 0.1 * recording.total_cpu
        assert recording.cpu("main") > 0
    sampling = recording.flat["sampling"]
    assert sampling["cut"] + sampling["guessed"] <= 1 + 0.02 * sampling["complete"]
    assert "was tacho's own" in recording.text()


@in_modes("unprivileged")
def test_reports_and_exports(recorder):
    recording = record(recorder, "callers")
    each = re.search(r" 51 +[\d.]+ ms +([\d.]+) ms +work ", recording.text())
    assert float(each[1]) == pytest.approx(1000 * recording.cpu("work") / 51, abs=0.01)
    assert re.search(r" 1 +too_quick ", recording.text("--limit", "0"))
    assert re.search(r" 50 +[\d.]+ [um]s +< often ", recording.text("--view", "graph"))
    focused = recording.view("flat", "--focus", "once")
    assert {row["calls"] for row in focused["rows"]} == {None}
    assert "leave out the counted calls" in "".join(focused["warnings"])
    plain = recorder.path.with_suffix(".plain")
    recorder.tacho("record", "-q", "-o", plain, recorder.stage.threaded("timed_calls.c", "-O2"), "callers")
    assert "/call " in recording.text()
    assert "/call " not in recording.text(plain)
    tacho("export", "--to", "callgrind", "-o", "exported", recording.path)
    assert "calls=50 " in Path("exported").read_text()


@with_each_sampler
def test_counts_follow_pauses(recorder):
    with recorder.steering("--calls") as program:
        program.do("first")
        recorder.control(program.pid, "pause")
        program.do("second")
        recorder.control(program.pid, "resume")
        program.do("third")
        finish(program.job)
    recording = Recording(recorder.path)
    assert [calls(recording, name) for name in ("first", "second", "third")] == [1, 0, 1]


@with_each_sampler
@pytest.mark.parametrize("with_tacho", [False, True])
def test_kill_keeps_times_and_counts(recorder, with_tacho):
    def is_whole(recording):
        return calls(recording, "first") == 2 and recording.cpu("first") == about(seconds)

    with recorder.steering("--calls") as program:
        seconds = program.do("first") + program.do("first")
        if with_tacho:
            wait_until_written(recorder.path, is_whole)
            os.killpg(program.job.pid, signal.SIGKILL)
        else:
            os.kill(int(program.pid), signal.SIGKILL)
        finish(program.job, -signal.SIGKILL)
    recording = Recording(recorder.path)
    assert calls(recording, "first") == 2
    assert recording.cpu("first") == about(seconds)


@with_each_sampler
def test_refusals(recorder):
    assert "-p" in recorder.refusal("--calls", "-p", os.getpid())
    assert "not executable" in recorder.refusal("--calls", "/etc/passwd", status=126)

"""OpenMP's losses and joined stacks, against what the programs measure themselves."""

import csv
import json
import os

import pytest

from commands import tacho
from programs import SOURCES
from recorders import in_modes, with_each_sampler
from recordings import NANOSECONDS, Recording

KINDS = "work", "overhead", "imbalance", "insufficient", "barrier", "sync", "other"
ATTEMPTS = 3
CROWDED = "waited for a processor"

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="a team needs two processors")
unprivileged = in_modes("unprivileged")
with_each_runtime = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def record(recorder, scenario, *flags, compiler="gcc", policy="active", source="openmp.c"):
    program = recorder.stage.compile(source, "-fopenmp", "-pthread", *flags, compiler=compiler)
    # libomp spins for this long before it sleeps, whatever the policy.
    block_time = "infinite" if policy == "active" else "0"
    return recorder.record("env", f"OMP_WAIT_POLICY={policy}", f"KMP_BLOCKTIME={block_time}", program, scenario)


def regions(recording, *flags):
    return {row["region"]: row for row in recording.view("openmp", *flags)["rows"]}


def line_of(source, tag):
    lines = (SOURCES / source).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if "omp parallel" in line and tag in line)
    return number


def was_disturbed(recording):
    queued = recording.waited("run queue") * NANOSECONDS / recording.flat["totals"]["wall"]
    return queued > 0.04 or "held up" in recording.warnings


def undisturbed(make_recording, check):
    """The machine's other work can spoil a run. One good run passes, and only undisturbed ones can fail."""
    failures, disturbed = [], 0
    while len(failures) < ATTEMPTS and disturbed < ATTEMPTS:
        recording = make_recording()
        try:
            return check(recording)
        except Exception as error:
            if was_disturbed(recording):
                disturbed += 1
            else:
                failures.append(error)
    if not disturbed:
        raise failures[-1]
    pytest.skip("the machine is too busy for two threads to have a processor each")


def check_split(recording, points=3):
    whole = regions(recording)["all"]
    total = sum(recording.measured.values())
    # The program's timers cannot tell forking and waking from waiting for a teammate.
    found = {**whole, "imbalance": whole["imbalance"] + whole["overhead"]}
    for kind, seconds in recording.measured.items():
        assert found[kind] == pytest.approx(seconds / total, abs=points / 100 + whole["other"]), (kind, whole)
    assert whole["other"] < 0.05
    assert sum(whole[kind] for kind in KINDS) == pytest.approx(1)


def wall_share(recording, name, *flags):
    view = recording.view("flat", *flags)
    return sum(row["inclusive"]["wall"] for row in view["rows"] if row["name"] == name) / view["totals"]["wall"]


@unprivileged
@with_each_runtime
@pytest.mark.parametrize("policy", ["active", "passive"])
def test_every_loss(recorder, compiler, policy):
    undisturbed(lambda: record(recorder, "every_loss", compiler=compiler, policy=policy), check_split)


@in_modes("as-is", "perf-refused")
def test_every_loss_in_other_modes(recorder):
    undisturbed(lambda: record(recorder, "every_loss"), check_split)


@unprivileged
def test_runtime_linked_statically(recorder):
    undisturbed(lambda: record(recorder, "every_loss", "-static"), check_split)


@unprivileged
def test_regions_shorter_than_a_sample(recorder):
    undisturbed(lambda: record(recorder, "short_regions"), lambda recording: check_split(recording, points=4))


@unprivileged
@with_each_runtime
def test_empty_regions_are_overhead(recorder, compiler):
    def check(recording):
        assert recording.view("openmp")["largest_loss"] == "overhead"

    undisturbed(lambda: record(recorder, "empty_regions", compiler=compiler), check)


@unprivileged
def test_fortran_routine_and_its_loops_are_separate_rows(recorder):
    def check(recording):
        check_split(recording)
        by_line = {row["line"]: row for row in regions(recording).values() if row["file"]}
        triangular, even = (by_line[line_of("openmp.f90", tag)] for tag in ("triangular", "even"))
        # The halves of the loop take 10 and 26 units.
        assert triangular["imbalance"] == pytest.approx(16 / 52, abs=0.06)
        assert even["work"] > 0.9
        assert {"step", triangular["region"], even["region"]} <= {row["name"] for row in recording.flat["rows"]}

    undisturbed(lambda: record(recorder, "", "-fno-inline", source="openmp.f90", compiler="gfortran"), check)


@unprivileged
@with_each_runtime
def test_losses_go_to_their_regions_threads_and_functions(recorder, compiler):
    def check(recording):
        view = recording.view("openmp")
        by_line = {row["line"]: row for row in view["rows"] if row["file"]}
        uneven, staged = (by_line[line_of("openmp.c", tag)] for tag in ("uneven", "staged"))
        assert uneven["file"].endswith("openmp.c")
        assert uneven["imbalance"] == pytest.approx(1 / 3, abs=0.06)
        assert uneven["barrier"] == uneven["sync"] == uneven["insufficient"] == 0
        assert staged["barrier"] == pytest.approx(3 / 11, abs=0.06)
        assert staged["sync"] == pytest.approx(1 / 11, abs=0.04)
        master, worker = sorted(view["threads"], key=lambda thread: thread["tid"] != thread["pid"])
        assert (master["team"], master["insufficient"]) == (2, 0)
        assert worker["insufficient"] > 0.1
        functions = {row["name"]: row for row in view["functions"]}
        assert functions["work"]["self"]["work"] > 0.9
        assert functions["serial"]["inclusive"]["insufficient"] == pytest.approx(0.5, abs=0.06)
        assert functions["main"]["inclusive"]["time"] > 0.95 * view["rows"][0]["time"]
        names = {row["name"] for row in recording.flat["rows"] if row["self"]["cpu"] > 20e6}
        assert {"[OpenMP wait: barrier]", "[OpenMP wait: load imbalance]", "[OpenMP wait: critical]"} <= names
        assert not [name for name in names if "omp.so" in name]

    undisturbed(lambda: record(recorder, "every_loss", compiler=compiler), check)


@with_each_sampler
@with_each_runtime
def test_workers_are_joined_under_the_call_that_opened_the_region(recorder, compiler):
    def check(recording):
        first, second = (wall_share(recording, name, "--focus", "work") for name in ("first_caller", "second_caller"))
        assert (first, second) == pytest.approx((1 / 3, 2 / 3), abs=0.06)

    undisturbed(lambda: record(recorder, "two_callers", compiler=compiler), check)


@unprivileged
@with_each_runtime
def test_tasks_belong_to_their_region(recorder, compiler):
    def check(recording):
        assert wall_share(recording, "makes_tasks", "--focus", "work") > 0.95
        assert regions(recording)["all"]["work"] > 0.85

    undisturbed(lambda: record(recorder, "makes_tasks", compiler=compiler), check)


@unprivileged
@with_each_runtime
def test_nested_region_counts_under_the_outermost(recorder, compiler):
    recording = record(recorder, "nested", compiler=compiler, policy="passive")
    assert [name.split()[0] for name in regions(recording) if "region" in name] == ["nested"]
    assert wall_share(recording, "inner", "--focus", "work") > 0.3


@unprivileged
def test_each_master_has_its_own_workers(recorder):
    recording = record(recorder, "two_masters", policy="passive")
    for caller in "first_caller", "second_caller":
        threads = recording.view("threads", "--focus", caller)["rows"]
        assert len({row["tid"] for row in threads if row["self"]["cpu"]}) == 2


@unprivileged
def test_more_threads_than_processors_is_said(recorder):
    program = recorder.stage.compile("openmp.c", "-fopenmp", "-pthread", compiler="gcc")
    recording = recorder.record("taskset", "-c", min(os.sched_getaffinity(0)), program, "crowded", flags=())
    assert CROWDED in "".join(recording.view("openmp")["warnings"])
    assert regions(recording)["all"]["other"] > 0.2
    assert "more threads than free processors" in " ".join(recording.process.stderr.split())


@unprivileged
def test_summary_names_the_largest_loss_and_the_gain(recorder):
    def check(recording):
        loss = regions(recording)["all"]["imbalance"]
        summary = " ".join(recording.process.stderr.split())
        assert "The largest loss is load imbalance" in summary
        assert f"openmp.f90:{line_of('openmp.f90', 'triangular')}" in summary
        assert float(summary.split("could be up to ")[1].split()[0]) == pytest.approx(1 / (1 - loss), abs=0.02)

    program = recorder.stage.compile("openmp.f90", "-fopenmp")
    undisturbed(lambda: recorder.record(program, flags=()), check)


@unprivileged
def test_split_survives_merging_and_csv(recorder):
    recording = record(recorder, "every_loss")
    tacho("merge", "-o", "twice.tacho", recording.path, recording.path)
    once, twice = regions(recording)["all"], regions(Recording("twice.tacho"))["all"]
    assert twice["time"] == pytest.approx(2 * once["time"], rel=1e-6)
    assert [twice[kind] for kind in KINDS] == pytest.approx([once[kind] for kind in KINDS])
    first = next(csv.DictReader(recording.text("--view", "openmp", "--csv").splitlines()))
    assert (first["region"], float(first["work"])) == ("all", pytest.approx(once["work"]))


@unprivileged
def test_filters_lead_to_no_false_advice(recorder):
    recording = record(recorder, "every_loss")
    worker = next(thread["tid"] for thread in recording.view("openmp")["threads"] if not thread["team"])
    tacho("merge", "-o", "worker.tacho", "--thread", worker, recording.path)
    for text in recording.text("--view", "openmp", "--thread", worker), Recording("worker.tacho").text("--view=openmp"):
        assert "of thread time is work" in text
        assert "times as fast" not in text
        assert "is in doubt" not in text
    for flags in ("--focus", "main"), ("--ignore", "serial"):
        assert "insufficient parallelism is in doubt" in recording.text("--view", "openmp", *flags)


@unprivileged
def test_program_without_openmp(recorder):
    recording = recorder.record("true")
    view = json.loads(recording.text("--view", "openmp", "--json"))
    assert view["rows"] == []
    assert "no OpenMP team was seen" in "".join(view["warnings"])

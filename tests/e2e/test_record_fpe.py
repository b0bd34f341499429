"""`tacho record --fpe` on programs whose exceptions are known by construction."""

import csv
import json
import os
import re
import signal
from pathlib import Path

import pytest

from commands import TIMEOUT_SECONDS, run, started, tacho
from programs import SOURCES
from recorders import IS_ROOT, in_modes, process_status, wait_until
from recordings import Recording

KINDS = "invalid", "divide", "overflow", "underflow"
FLAGS = "-q", "--fpe"


def each(count):
    """What raise_each raises, by function."""
    return {kind: {kind: factor * count} for kind, factor in zip(KINDS, (4, 1, 2, 3), strict=True)}


def line_of(text, source="fpe.c"):
    lines = (SOURCES / source).read_text().splitlines()
    [number] = (number for number, line in enumerate(lines, 1) if text in line)
    return number


def counts(recording, *filters):
    found = {}
    for row in recording.view("fpe", *filters)["rows"]:
        for kind in KINDS:
            if row[kind]:
                by_kind = found.setdefault(row["name"], {})
                by_kind[kind] = by_kind.get(kind, 0) + row[kind]
    return found


@pytest.fixture
def record(recorder):
    """Records a scenario, and insists that it prints and ends as it does natively."""

    def record(scenario, *compiler_flags, flags=FLAGS, **options):
        program = recorder.stage.threaded("fpe.c", "-lm", *compiler_flags)
        native = run(program, scenario, **options)
        recording = recorder.record(program, scenario, flags=flags, env={**os.environ, "UNDER_TACHO": "1"}, **options)
        assert recording.process.stdout == native.stdout
        return recording

    return record


@in_modes("unprivileged", "perf-refused")
@pytest.mark.parametrize("linking", [(), ("-static",)], ids=["dynamic", "static"])
def test_exceptions_are_counted_by_line_with_whole_stacks(record, linking):
    recording = record("plain", *linking)
    assert counts(recording) == each(10)
    for row in recording.view("fpe")["rows"]:
        assert (Path(row["file"]).name, row["line"]) == ("fpe.c", line_of(f"KEEP double {row['name']}("))
        assert not row["capped"]
        assert not row["lower_bound"]
    for kind in KINDS:
        assert recording.cost(kind, f"fpe_{kind}", "self") == each(10)[kind][kind]
        assert recording.cost("main", f"fpe_{kind}") == each(10)[kind][kind]
    assert "lower bound" not in recording.warnings


@pytest.mark.parametrize("linking", [(), ("-static",)], ids=["dynamic", "static"])
def test_exceptions_in_libm_go_to_the_calling_line(record, linking):
    recording = record("in_libm", *linking)
    assert counts(recording) == {"take_logarithm": {"divide": 5, "invalid": 7}}
    for row in recording.view("fpe")["rows"]:
        assert row["line"] == line_of("keep(log(x))")
        assert row["via"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_exceptions_in_system_headers_go_to_the_calling_line(recorder, level):
    view = recorder.record(recorder.stage.compile("fpe.cpp", level), flags=FLAGS).view("fpe")
    assert [(Path(row["file"]).name, row["line"], row["overflow"]) for row in view["rows"]] == [
        ("fpe.cpp", line_of("accumulate", "fpe.cpp"), 1)
    ]


@pytest.mark.skipif("avx" not in Path("/proc/cpuinfo").read_text().split(), reason="the processor has no AVX")
def test_a_vector_instruction_counts_once_for_each_kind(record):
    assert counts(record("vectors")) == {"divide_vectors": {"invalid": 6, "divide": 6, "overflow": 6}}


def test_threads_forks_and_execs(record):
    recording = record("family")
    assert counts(recording) == each(4 * 5 + 5 + 10)
    divisions = [row["self"].get("fpe_divide") for row in recording.threads]
    assert sorted(filter(None, divisions)) == [5, 5, 5, 5, 5, 10]


@pytest.mark.parametrize("mix", range(4))
def test_results_and_sticky_flags_are_native_in_a_random_mix(record, mix):
    recording = record("random_mix", stdin=str(mix))
    raised = map(int, recording.process.stderr.split()[:4])
    assert counts(recording) == {kind: {kind: count} for kind, count in zip(KINDS, raised, strict=True)}


def test_flushing_to_zero_is_an_underflow(record):
    assert counts(record("flush_to_zero")) == {"halve": {"underflow": 3}}


@pytest.mark.parametrize("linking", [(), ("-static",)], ids=["dynamic", "static"])
def test_fortran(recorder, linking):
    program = recorder.stage.compile("fpe.f90", "-O0", *linking)
    native, recording = run(program), recorder.record(program, flags=FLAGS)
    assert "IEEE_DIVIDE_BY_ZERO" in native.stderr
    assert (recording.process.stdout, recording.process.stderr) == (native.stdout, native.stderr)
    rows = [(row["line"], row["divide"], row["invalid"]) for row in recording.view("fpe")["rows"]]
    assert rows == [(line_of("x / y", "fpe.f90"), 4, 0), (line_of("x - y", "fpe.f90"), 0, 3)]


def test_fortran_keeps_its_own_traps(recorder):
    program = recorder.stage.compile("fpe.f90", "-O0", "-ffpe-trap=invalid")
    recording = recorder.record(program, flags=FLAGS, status=-signal.SIGFPE)
    assert "Program received signal SIGFPE" in recording.process.stderr
    assert [recording.flat["totals"][event] for event in ("fpe_divide", "fpe_invalid")] == [4, 1]


def test_the_first_nan_is_not_just_the_first_invalid_operation(record):
    recording = record("late_nan", flags=["--fpe"])
    view = recording.view("fpe")
    conversion, first = view["rows"][0], view["first_nan"]
    assert (conversion["name"], conversion["invalid"], conversion["nan"]) == ("truncate_to_int", 1, 0)
    assert [frame["name"] for frame in first["stack"][:4]] == ["invalid", "first_step", "late_nan", "main"]
    assert conversion["first_time"] + 50e6 <= first["time"] <= view["rows"][2]["first_time"]

    place = f"at fpe.c:{line_of('KEEP double invalid(')} in invalid"
    for text in recording.process.stderr, recording.text("--view", "fpe"):
        assert "6 invalid operations, 1 division by zero, 2 overflows, 3 underflows" in text
        assert f"first after {first['time'] / 1e9:.6f} s, {place}" in text
    assert "tacho report --view fpe" in recording.process.stderr
    assert "first_step" in recording.text("--view", "fpe")
    rows = csv.DictReader(recording.text("--view", "fpe", "--csv").splitlines())
    assert [(row["name"], int(row["invalid"])) for row in rows] == [
        (row["name"], row["invalid"]) for row in view["rows"]
    ]
    assert counts(recording, "--focus", "first_step") == {"invalid": {"invalid": 1}}


def test_traps_return_after_fesetenv(record):
    assert counts(record("reset_environment")) == each(2)


def test_exceptions_straight_after_fesetenv_are_owned_up_to(record):
    recording = record("unseen")
    assert "divisions by zero are lower bounds: the program turned" in recording.warnings
    assert "no floating-point exceptions" not in recording.text("--view", "fpe")


def test_a_gap_with_no_flag_set_is_mentioned(record):
    warnings = record("traceless").warnings
    assert "turned tacho's traps off" in warnings
    assert "lower bound" not in warnings


def test_the_program_keeps_its_handler_and_traps(record):
    assert counts(record("own_handler")) == {
        **each(1),
        "invalid": {"invalid": 5},
        "overflow": {"overflow": 3},
        "divide": {"divide": 2},
    }


def test_a_trap_of_its_own_kills_the_program_and_is_the_first_nan(record):
    recording = record("own_trap", status=-signal.SIGFPE)
    assert counts(recording) == {**each(1), "invalid": {"invalid": 1}}
    assert recording.view("fpe")["first_nan"]["stack"][0]["name"] == "invalid"


def test_integer_division_kills_the_program(record):
    assert counts(record("integer_division", status=-signal.SIGFPE)) == each(1)


@pytest.mark.parametrize(("scenario", "count"), [("blocked", 4), ("blocked_threads", 20), ("ignored", 1)])
def test_a_blocked_or_ignored_sigfpe_stays_so(record, scenario, count):
    assert counts(record(scenario)) == each(count)


def test_the_handler_survives_threads_that_block_sigfpe_by_turns(record):
    assert counts(record("blocking_threads")) == {"divide": {"divide": 800}}


def test_a_pending_sigfpe_keeps_waiting(record):
    assert "while a blocked SIGFPE is pending" in record("pending").warnings


def test_the_threshold_is_a_share_of_any_one_kind(record):
    recording = record("late_nan")
    assert "truncate_to_int" in recording.text("--view", "fpe")
    text = recording.text("--view", "fpe", "--threshold", 50)
    assert "truncate_to_int" not in text
    assert "below 50%" in text
    assert re.search(r" 1 .*fpe.c:\d+ +divide\n", text)


def test_a_storm_is_capped_and_other_kinds_stay_exact(record):
    recording = record("storm")
    storm, other = recording.view("fpe")["rows"]
    assert (storm["name"], storm["capped"], storm["lower_bound"]) == ("divide", True, True)
    assert 2000 <= storm["divide"] < 20_000_000
    assert (other["overflow"], other["capped"], other["lower_bound"]) == (20, False, False)
    assert "divisions by zero are lower bounds" in recording.warnings
    assert f"{storm['divide']:,}+" in recording.text("--view", "fpe")


def test_a_filter_keeps_the_mark_of_a_lower_bound(record):
    [row] = record("storm_and_calm").view("fpe", "--focus", "first_step")["rows"]
    assert (row["invalid"], row["capped"], row["lower_bound"]) == (1, False, True)


def test_a_higher_limit_counts_them_all(record):
    recording = record("thousands", flags=("-q", "--fpe-limit", "4000"))
    assert counts(recording) == {"divide": {"divide": 4000}}
    assert "lower bound" not in recording.warnings


def test_exact_subnormal_results_are_no_underflows(record):
    recording = record("exact_storm")
    assert counts(recording) == {}
    assert "underflows are lower bounds" in recording.warnings


def test_nothing_is_counted_before_the_delay(record):
    assert counts(record("plain", flags=(*FLAGS, "--delay", "1000"))) == {}


def test_a_child_that_outlives_tacho_has_no_traps_left(recorder):
    recorder.record(recorder.stage.threaded("fpe.c", "-lm"), "survivor", flags=FLAGS)
    Path("go").touch()
    wait_until(Path("survivor.txt").read_text)
    assert Path("survivor.txt").read_text().endswith(" 3d\n")


def tracers_of(pid):
    return {int(process_status(thread.name)["TracerPid"]) for thread in Path(f"/proc/{pid}/task").iterdir()}


def has_ended(pid):
    try:
        return process_status(pid)["State"][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("scenario", ["threads", "in_handler", "with_saved_traps", "with_own_traps", "with_job"])
def test_the_program_outlives_a_killed_tacho(recorder, scenario):
    yama = Path("/proc/sys/kernel/yama/ptrace_scope")
    if not IS_ROOT and yama.exists() and int(yama.read_text()):
        pytest.skip("Yama forbids attaching by ptrace")
    command = recorder.stage.threaded("fpe.c", "-lm"), f"orphan_{scenario}"
    with started(*recorder.command, "record", *FLAGS, *command, env={**os.environ, "UNDER_TACHO": "1"}) as job:
        pid = int(job.stderr.readline())
        job.kill()
        wait_until(lambda: not tracers_of(pid) & {0, job.pid})
        [remover] = tracers_of(pid)
        output = job.communicate(timeout=TIMEOUT_SECONDS)
    assert output == (run(*command).stdout, "")
    wait_until(lambda: has_ended(remover))


def test_merged_profiles_add_up(record):
    path = record("plain").path
    tacho("merge", "-o", "sum.tacho", path, path)
    assert counts(Recording("sum.tacho")) == each(20)


def test_a_diff_compares_the_counts(record):
    Path(record("plain").path).rename("old.tacho")
    rows = json.loads(tacho("diff", "--json", "-e", "fpe_divide", "old.tacho", record("late_nan").path).stdout)["rows"]
    [row] = (row for row in rows if row["name"] == "divide")
    assert (row["old_self"], row["new_self"]) == (10, 1)
    assert not row.get("self_margin")


def test_a_profile_without_them_says_so(recorder):
    view = recorder.record("true").view("fpe")
    assert (view["rows"], view["first_nan"]) == ([], None)
    assert "record --fpe" in view["warnings"][-1]


@pytest.mark.parametrize("words", ["-p 999999999", "--calls true", "--sampler perf true", "-e page-faults true"])
def test_what_it_cannot_go_with_is_refused(recorder, words):
    assert "--fpe" in recorder.tacho("record", "--fpe", *words.split(), status=125).stderr

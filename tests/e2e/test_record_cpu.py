"""CPU time goes to the right function, stack and thread."""

import os
import platform
import signal
from pathlib import Path

import pytest

from commands import run
from recorders import finish, in_every_mode, in_modes, stop, wait_until_written, with_each_sampler
from recordings import NANOSECONDS, Recording, about


@in_every_mode
def test_split(recorder):
    recording = recorder.scenario("busy.c", "split")
    recording.check_cpu("light")
    recording.check_stacks("heavy", "split", "main", "_start")
    assert recording.total_cpu == about(recording.measured["light"] + recording.measured["heavy"])
    assert recording.wall("heavy") >= recording.cpu("heavy")
    assert recording.sampler == ("perf" if "user" in recorder.perf_allows else "ptrace")


@in_modes("as-is", "unprivileged")
def test_a_slow_disk_loses_no_samples(recorder, stage):
    recorder.need_perf()
    command = *recorder.preloading("slow_disk.c"), "record", "-q", "-o", recorder.path
    recording = Recording(recorder.path, run(*command, stage.threaded("busy.c"), "split"))
    assert "the disk is slow" in recording.process.stderr
    recording.check_stacks("heavy", "split", "main")
    assert recording.total_cpu == about(recording.measured["light"] + recording.measured["heavy"])


@in_modes("unprivileged")
def test_lost_samples_are_counted_when_no_sample_follows(recorder):
    recorder.need_perf()
    processors = sorted(os.sched_getaffinity(0))
    if len(processors) < 2 or int(platform.release().partition(".")[0]) < 6:
        pytest.skip("this needs two processors, and Linux 6.0")
    with recorder.steering() as program:
        os.sched_setaffinity(program.pid, processors[:1])
        stop(program.job.pid)
        used = program.do("first") + program.do("second")
        # The kernel tells of a loss along with the next record of the same processor, and none will come.
        os.sched_setaffinity(program.pid, processors[1:2])
        os.kill(program.job.pid, signal.SIGCONT)
        wait_until_written(recorder.path, lambda written: written.flat["totals"].get("cpu", 0) > used / 2 * NANOSECONDS)
        finish(program.job)
    recording = Recording(recorder.path)
    assert "samples were lost" in recording.warnings
    assert recording.cpu("first") + recording.cpu("second") + recording.cpu("[not sampled]") == about(used)


@with_each_sampler
def test_static_binary(recorder):
    recorder.scenario("busy.c", "split", "-static").check_stacks("heavy", "split", "main")


def test_musl_threads_reach_their_start(recorder, stage):
    program = stage.compile("busy.c", "-static", compiler="musl-gcc")
    recording = recorder.record(program, "named_threads_with_signals_blocked")
    assert recording.cpu("[cut stack]") < 0.1 * recording.cpu("named_worker")


@with_each_sampler
def test_32_bit_program(recorder):
    recording = recorder.scenario("busy.c", "split", "-m32", "-fno-omit-frame-pointer")
    recording.check_stacks("heavy", "split", "main")
    assert "32-bit" in recording.warnings
    assert "32-bit" in recording.process.stderr


@in_every_mode
def test_children(recorder, stage):
    programs = stage.threaded("busy.c"), stage.threaded("busy.c", "-static")
    recording = recorder.record("sh", "-c", '"$0" vdso & (exec "$1" signal_frame); wait', *programs)
    recording.check_cpu("watch_clock", "bottom")
    assert len({thread["pid"] for thread in recording.threads if thread["name"] == "busy"}) == 2


@in_every_mode
def test_named_threads_with_signals_blocked(recorder):
    recording = recorder.scenario("busy.c", "named_threads_with_signals_blocked")
    by_name = {thread["name"]: thread for thread in recording.threads}
    for name, seconds in recording.measured.items():
        thread = by_name[name]
        assert thread["self"]["cpu"] / NANOSECONDS == about(seconds)
        assert sum(thread[owner] for owner in ("kernel", "user", "shared", "other")) == thread["self"]["cpu"]
        recording.check_share(thread["user"] / NANOSECONDS, seconds, name)
        assert thread["tid"] != thread["pid"]
    recording.check_share(recording.cpu("named_worker"), sum(recording.measured.values()))


@with_each_sampler
def test_threads_too_brief_to_sample_keep_their_time(recorder):
    recording = recorder.scenario("busy.c", "brief_threads")
    assert recording.total_cpu == about(recording.measured["process"])


@with_each_sampler
@pytest.mark.parametrize("scenario", ["between_ticks", "between_ticks_with_flurry"])
def test_work_between_ticks(recorder, scenario):
    recording = recorder.scenario("busy.c", scenario)
    [thread] = [thread for thread in recording.threads if thread["name"] == "busy"]
    assert thread["self"]["cpu"] / NANOSECONDS == about(recording.measured["scan"])
    recording.check_cpu("scan")


@with_each_sampler
def test_deep_recursion(recorder):
    recorder.scenario("busy.c", "recursion").check_stacks("bottom", "descend", "recursion", "main")


@with_each_sampler
def test_megabyte_fortran_frames(recorder, stage):
    recording = recorder.record(stage.compile("large_frames.f90", "-fno-inline"))
    recording.check_stacks("large_frames::relax", "large_frames::inner", "large_frames::outer", "main")


@with_each_sampler
@pytest.mark.parametrize("scenario", ["signal_frame", "alternate_stack"])
def test_signal_handlers(recorder, scenario):
    recorder.scenario("busy.c", scenario).check_stacks("bottom", "handler", "interrupted", "main")


@with_each_sampler
def test_vdso_and_plt(recorder):
    recording = recorder.scenario("busy.c", "vdso")
    recording.check_stacks("watch_clock", "main")
    assert any("vdso" in (row["object"] or "") and row["self"]["cpu"] for row in recording.view("objects")["rows"])
    assert sum(thread["user"] for thread in recording.threads) < 0.7 * recording.flat["totals"]["cpu"]


@with_each_sampler
def test_generated_code_is_named_by_its_map_file(recorder):
    recording = recorder.scenario("busy.c", "generated_code")
    os.remove(f"/tmp/perf-{recording.measured['pid']:.0f}.map")
    recording.check_stacks("call_generated_code", "main")
    assert recording.cpu("Script::hot loop", "self") == about(recording.measured["call_generated_code"])


@in_every_mode
def test_kernel_time(recorder):
    recording = recorder.scenario("busy.c", "kernel")
    in_kernel = recording.measured["in_kernel"]
    assert sum(thread["kernel"] for thread in recording.threads) / NANOSECONDS == about(in_kernel)
    assert recording.total_cpu == about(sum(recording.measured.values()))
    recording.check_cpu("light", "bottom")
    if recording.sampler == "ptrace" or "kernel" in recorder.perf_allows:
        recording.check_stacks("in_kernel", "main")
    else:
        assert any("unknown" in row["name"] and row["self"]["cpu"] > 0.1e9 for row in recording.flat["rows"])
        assert "--sampler ptrace" in recording.process.stderr


def test_kernel_function_names(recorder):
    symbols = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    names = {name for address, _, name, *_ in symbols if int(address, 16)}
    if "kernel" not in recorder.perf_allows or not names:
        pytest.skip("this user may not sample the kernel, or not read its symbols")
    recording = recorder.scenario("busy.c", "kernel")
    named = sum(row["self"]["cpu"] for row in recording.flat["rows"] if row["name"] in names - {"in_kernel"})
    assert named / NANOSECONDS == about(recording.measured["in_kernel"])


@in_modes("unprivileged")
def test_no_locked_memory(recorder):
    recorder.command = ("prlimit", "--memlock=0", *recorder.command)
    recorder.scenario("busy.c", "split").check_stacks("heavy", "main")


def test_sampler_can_be_chosen(recorder):
    recording = recorder.scenario("busy.c", "split", flags=("--sampler", "ptrace"))
    assert recording.sampler == "ptrace"
    recording.check_cpu("heavy")


@with_each_sampler
def test_low_rate(recorder):
    recording = recorder.scenario("busy.c", "split", flags=("-F", 50))
    assert recording.samples("heavy") == pytest.approx(50 * recording.measured["heavy"], rel=0.5)
    recording.check_cpu("heavy")


@pytest.mark.parametrize(("flags", "rate"), [((), 1000), (("-F", 3000), 3000)])
def test_perf_rates(recorder, flags, rate):
    recorder.need_perf()
    recording = recorder.scenario("busy.c", "split", flags=flags)
    assert recording.samples("heavy") == pytest.approx(rate * recording.measured["heavy"], rel=0.4)
    recording.check_cpu("heavy")


@in_modes("as-is", "unprivileged")
def test_page_faults(recorder):
    recorder.need_perf()
    recording = recorder.scenario("busy.c", "faults", flags=("-e", "page-faults"))
    assert recording.cost("touch_pages", "page-faults") == pytest.approx(recording.measured["pages"], rel=0.15)
    assert recording.cost("light", "page-faults") < 0.05 * recording.measured["pages"]


def test_cycles_are_sampled_or_refused(recorder):
    recorder.need_perf()
    if "cycles" in recorder.perf_allows:
        recording = recorder.scenario("busy.c", "split", flags=("-e", "cycles"))
        assert recording.cost("heavy", "cycles") > 2 * recording.cost("light", "cycles") > 0
    else:
        line = recorder.refusal("-e", "cycles", "echo", "ran")
        assert "cycles" in line
        assert "PMU" in line or "hardware" in line

"""Output files, the summary, reports and export."""

import json
import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from callgrind_file import CallgrindFile
from commands import run, tacho
from profiles import Profile, count
from programs import SOURCES, spin_cost


@pytest.fixture
def loop(build):
    return build.bare("loop.S")


@pytest.fixture
def pointers(build):
    return count(build.program("calls.c"), "pointers")


def test_default_name_replaces_nothing(loop):
    for _ in range(2):
        tacho("count", loop)
    assert [bool(re.fullmatch(r"loop\.\d+\.tacho", name)) for name in os.listdir()] == [True, True]


def test_output_name_expands_pid_and_host():
    pid = tacho("count", "-o", "run-%h-%p.tacho", "sh", "-c", "echo $$").stdout.strip()
    assert os.listdir() == [f"run-{socket.gethostname()}-{pid}.tacho"]


def test_explicit_output_replaces_its_file(loop):
    path = Path("odd name, é.tacho")
    path.write_bytes(b"x" * 1_000_000)
    tacho("count", "-o", path, loop)
    profile = Profile(path)
    assert (profile.total, profile.warnings) == (6_000_004, [])


def test_output_stays_put_when_the_program_changes_folder():
    os.mkdir("elsewhere")
    tacho("count", "-o", "run.tacho", "sh", "-c", "cd elsewhere")
    assert Profile(Path("run.tacho")).total > 0


def test_quiet_run_adds_nothing_to_the_programs_output():
    process = tacho("count", "-q", "sh", "-c", "echo out; echo err >&2; exit 7", status=7)
    assert (process.stdout, process.stderr) == ("out\n", "err\n")


def test_summary_has_the_costliest_functions_and_the_next_command(loop):
    process = tacho("count", "-o", "run.tacho", loop)
    assert process.stdout == ""
    assert process.stderr.index("_start") < process.stderr.index("leaf")
    assert re.search(r"tacho report.*run\.tacho", process.stderr)
    assert "\x1b" not in process.stderr


def test_report_takes_the_newest_profile(build, loop):
    tacho("count", "-o", "new.tacho", loop)
    tacho("count", "-o", "old.tacho", build.bare("strings.S"))
    os.utime("old.tacho", (1, 1))
    report = json.loads(tacho("report", "--json").stdout)
    assert (report["schema"], report["events"], report["totals"]) == (1, ["Ir"], {"Ir": 6_000_004})


def test_several_profiles_are_summed(loop):
    report = json.loads(tacho("report", "--json", count(loop).path, count(loop).path).stdout)
    assert {row["name"]: row["self"]["Ir"] for row in report["rows"]} == {"_start": 8_000_008, "leaf": 4_000_000}


@pytest.mark.parametrize("view", ["flat", "graph"])
def test_text_report(loop, view):
    text = tacho("report", "--view", view, count(loop).path).stdout
    assert any("leaf" in line and "1000000" in line.replace(",", "") for line in text.splitlines())
    assert "\x1b" not in text


def test_rows_say_where_functions_and_calls_are(pointers):
    source = (SOURCES / "calls.c").read_text().splitlines()
    row = pointers.row("costly")
    (edge,) = (edge for edge in pointers.edges if edge["callee"] == "costly")
    assert (Path(row["object"]).name, Path(row["file"]).name) == ("calls", "calls.c")
    assert "void costly(void)" in source[row["line"] - 1]
    assert "targets[i % 6]()" in source[edge["line"] - 1]


def test_profile_outlives_the_program(loop):
    program = Path(shutil.copy(loop, ".")).absolute()
    path = count(program).path
    program.unlink()
    assert Profile(path).calls("leaf") == 1_000_000


def test_export_has_the_reports_numbers(pointers):
    exported = CallgrindFile(pointers.export())
    assert exported.self_cost.total() == pointers.total
    edge = "pointers", "costly"
    assert (exported.calls[edge], exported.call_cost[edge]) == pointers.edge(*edge)


@pytest.mark.parametrize(
    "flags", [("--auto=no",), ("--auto=yes", "--inclusive=yes", "--tree=both")], ids=["plain", "full"]
)
def test_callgrind_annotate_reads_the_export_without_a_warning(pointers, flags):
    listing = run("callgrind_annotate", *flags, pointers.export())
    assert listing.stderr == ""
    assert f"{pointers.total:,}" in listing.stdout
    assert f"{300 * spin_cost(10) + 200 * spin_cost(100) + 100 * spin_cost(1000):,}" in listing.stdout

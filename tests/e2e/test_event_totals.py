"""Every event of `tacho count` through parts, pauses, forks, threads and kills, and the caches' geometry."""

import json
import os
import signal
from pathlib import Path

import pytest

from commands import tacho
from recorders import wait_until
from test_count_steering import has_checkpoint, steering  # noqa: F401
from test_regions import OUTPUT, counted

EVERYTHING = ["--cache", "--branch", "--jumps", "--bus", "--syscalls"]
EVENTS = "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim Ge sysCount sysTime".split()  # noqa: SIM905


def report(*options):
    flat = json.loads(tacho("report", "--json", *options, OUTPUT).stdout)
    assert not [warning for warning in flat["warnings"] if "running total" in warning]
    for event in EVENTS:
        assert sum(row["self"][event] for row in flat["rows"]) == flat["totals"][event]
        for row in flat["rows"]:
            assert 0 <= row["self"][event] <= row["inclusive"][event] <= flat["totals"][event], (event, row)
    return flat


def row(name, *options):
    return next(row for row in report(*options)["rows"] if row["name"] == name)


def exported(*options):
    tacho("export", "--to", "callgrind", *options, "-o", "exported", OUTPUT)
    return Path("exported").read_text()


def assert_spins(rounds, *options):
    """Each round has a branch, and each call's return is its only read."""
    spin = row("spin", *options)
    assert (spin["self"]["Bc"], spin["self"]["Dr"], spin["self"]["Dw"]) == (sum(rounds), len(rounds), 0)
    assert spin["inclusive"] == spin["self"]


@pytest.fixture
def program(build):
    return build.program("regions.c", "-DOURS")


def test_parts_and_zeroing(program):
    counted(EVERYTHING, program, "dumps")
    for part, rounds in enumerate([10, 1000, 10000], 1):
        assert_spins([rounds], "--part", part)
        assert f"jcnd={rounds - 1}/{rounds} " in exported("--part", part)
    assert "jcnd=99/100 " not in exported()
    assert row("dumps", "--part", 2)["inclusive"]["Bc"] == 1000


def test_a_forked_child_zeroes_only_its_own(program):
    counted(EVERYTHING, program, "child_zeroes")
    assert_spins([10, 1000])


def test_a_chosen_function_in_threads_and_children(program):
    counted([*EVERYTHING, "--only", "region"], program, "chosen")
    assert_spins([10] * 7)
    assert row("region")["inclusive"] == report()["totals"]


def test_parts_of_running_threads_add_up(program):
    counted(EVERYTHING, program, "dumps_beside_threads")
    spin = row("spin")["self"]
    assert (spin["Bc"], spin["Dr"]) == (60_000_000, 6_000_000)
    for part in 1, 150, 301:
        report("--part", part)


def test_a_pause_and_a_killed_tacho(steering):  # noqa: F811
    with steering(*EVERYTHING, status=-signal.SIGKILL) as program:
        program.spin(-20)
        program.control("pause")
        program.spin(3)
        program.spin(-4)
        program.control("resume")
        program.spin(100)
        program.control("dump")
        wait_until(has_checkpoint)
        os.kill(program.job.pid, signal.SIGKILL)
    assert_spins([1, 20, 100])


def test_a_killed_program_has_its_open_calls_settled(steering):  # noqa: F811
    with steering(*EVERYTHING, status=-signal.SIGKILL) as program:
        program.spin(100)
        os.kill(program.pid, signal.SIGKILL)
    assert_spins([1, 100])
    assert 101 < row("main")["inclusive"]["Bc"] < report()["totals"]["Bc"]


def test_system_calls_agree_with_the_usage_view(program):
    counted(EVERYTHING, program, "chosen")
    usage = json.loads(tacho("report", "--json", "--view", "usage", OUTPUT).stdout)["rows"]
    assert report()["totals"]["sysCount"] == sum(row["value"] for row in usage if "system call: " in row["name"])


def totals(*flags):
    counted(["--repeatable", *flags], "true")
    return json.loads(tacho("report", "--json", OUTPUT).stdout)["totals"]


def test_the_geometry_reaches_the_simulation():
    fixed = totals("--cache")
    assert totals("--I1=32K,8,64", "--D1=32768,8,64", "--LL=8M,16,64") == fixed
    small = totals("--D1=1K,2,64")
    assert small["D1mr"] > fixed["D1mr"]
    assert small["I1mr"] == fixed["I1mr"]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--D1=32K,8", "takes SIZE,WAYS,LINE"),
        ("--D1=-32K,8,64", "takes SIZE,WAYS,LINE"),
        ("--D1=32K,8,48", "line must be a power of two"),
        ("--D1=32K,0,64", "from 1 to 1024 ways"),
        ("--D1=48K,8,64", "96 sets"),
        ("--LL=1000,8,64", "whole number of sets"),
        ("--LL=0,8,64", "whole number of sets"),
        ("--LL=17592186044417M,8,64", "limit of 4096M"),
    ],
)
def test_an_impossible_geometry_is_refused(option, reason):
    assert reason in tacho("count", option, "touch", "ran", status=125).stderr
    assert not list(Path().iterdir())

"""Derived events, rates, geometry and jumps, as the reading commands show them."""

import json
import re
from pathlib import Path

import pytest

from commands import run, tacho
from profiles import count_only

HEADER = """\
desc: I1 cache: 32768 B, 64 B, 8-way associative
desc: D1 cache: 49152 B, 64 B, 12-way associative
desc: LL cache: 8388608 B, 64 B, direct-mapped
events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim Ge
"""
COSTS = """\
fl=a.c
fn=main
1 90000 0 0 1 0 0 1
cfn=work
calls=1 5
2 10000 4000 1000 2 {misses} 50 1 40 5 200 30 10 4 7
fn=work
5 10000 4000 1000 2 {misses} 50 1 40 5 200 30 10 4 7
"""
WORK = {"L1m": 1052, "LLm": 46, "Bm": 34, "CEst": 10000 + 10520 + 4600 + 340 + 140}
MAIN = {"L1m": 1, "LLm": 1, "Bm": 0, "CEst": 90110}


def imported(name="old", misses=1000, header=HEADER):
    Path(name).write_text(header + COSTS.format(misses=misses))
    return name


def report(*words):
    return json.loads(tacho("report", "--json", *words).stdout)


@pytest.fixture
def counted(build):
    flags = "--cache", "--branch", "--jumps", "--repeatable", "--D1=16K,4,32"
    return count_only(build.compile("misses.c", "-O0"), flags=flags)


@pytest.mark.parametrize("event", WORK)
def test_derived_events_of_an_imported_file(event):
    rows = {row["name"]: row for row in report("-e", event, imported())["rows"]}
    assert rows["work"]["self"][event] == WORK[event]
    assert rows["main"]["inclusive"][event] == WORK[event] + MAIN[event]
    assert f"work {WORK[event]}\n" in tacho("export", "--to", "folded", "-e", event, "old").stdout
    assert re.search(rf"{WORK[event]:,} .* a\.c:5", tacho("annotate", "-e", event, "old").stdout)


def test_an_event_needs_its_parts_and_must_fit():
    Path("branches").write_text("events: Ir Bcm Bim\nfn=f\n1 5 1 1\n")
    assert tacho("report", "-e", "L1m", "branches", status=1).stderr.endswith("it has Ir Bcm Bim Bm\n")
    Path("huge").write_text(f"events: Ir I1mr D1mr D1mw\nfn=f\n1 1 {1 << 59}\n")
    assert "limit" in tacho("report", "-e", "CEst", "huge", status=1).stderr


def test_diff_of_a_derived_event():
    files = imported(), imported("new", misses=1105)
    tacho("diff", "-e", "L1m", "--fail-above", "10", *files)
    assert "L1m grew" in tacho("diff", "-e", "L1m", "--fail-above", "9.9", *files, status=1).stderr
    assert "caches differ" not in tacho("diff", *files).stdout
    assert "caches differ" in tacho("diff", "old", imported("other", header=HEADER.replace("12-way", "6-way"))).stdout


def test_header_has_geometry_and_rates():
    lines = [" ".join(line.split()) for line in tacho("report", imported()).stdout.splitlines()]
    assert "Caches: I1 32 KiB 8-way, D1 48 KiB 12-way, LL 8 MiB 1-way, 64-byte lines" in lines
    assert "Fetches: 100,000 Ir <0.01% miss I1 (3 I1mr) <0.01% miss LL (2 ILmr)" in lines
    assert "Reads: 4,000 Dr 25.00% miss D1 (1,000 D1mr) 1.00% miss LL (40 DLmr)" in lines
    assert "Writes: 1,000 Dw 5.00% miss D1 (50 D1mw) 0.50% miss LL (5 DLmw)" in lines
    assert "Branch: 200 Bc 15.00% of conditional ones mispredicted (30 Bcm)" in lines
    assert "10 Bi 40.00% of indirect ones mispredicted (4 Bim)" in lines


def test_a_count_has_derived_events_and_its_export_has_the_geometry(counted):
    costs = counted.row("by_columns")["self"]
    assert costs["L1m"] == costs["I1mr"] + costs["D1mr"] + costs["D1mw"] >= 512 * 512
    assert costs["CEst"] == costs["Ir"] + 10 * (costs["L1m"] + costs["Bm"]) + 100 * costs["LLm"]
    exported = counted.export()
    caches = report(counted.path)["runs"][0]["caches"]
    assert caches[1] == {"name": "D1", "size": 16384, "ways": 4, "line": 32}
    assert report(exported)["runs"][0]["caches"] == caches
    annotated = run("callgrind_annotate", exported)
    assert "D1 cache: 16384 B, 32 B, 4-way associative" in annotated.stdout
    assert annotated.stderr == ""


@pytest.mark.parametrize("words", [(), ("--asm",)])
def test_annotate_shows_jumps(counted, words):
    text = tacho("annotate", "--function", "every_fourth", *words, counted.path).stdout
    assert sorted(re.findall(r"-> .*, taken (.*)", text)) == [
        "1,000 of 1,001 times (99.9%)",
        "750 of 1,000 times (75.0%)",
    ]

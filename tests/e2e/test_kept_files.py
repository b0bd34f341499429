"""Files that earlier versions wrote still open, with the figures that those versions reported.

Nothing in kept/ is ever rewritten. To add a file, make it in /srv/example on a host named example, and then:
    python3 tests/e2e/test_kept_files.py tests/e2e/kept/NAME.tacho
"""

import json
import sys
from pathlib import Path

import pytest

from commands import tacho

KEPT = Path(__file__).with_name("kept")
NAMES = "count", "record-calls", "record-fpe", "record-openmp", "record-perf", "record-ptrace"
# The keys that tell a view's rows apart.
VIEWS = {
    "flat": ("name",),
    "lines": ("name", "line"),
    "graph": ("caller", "callee", "line", "address"),
    "threads": ("tid",),
    "usage": ("name",),
    "openmp": ("region",),
}
# From tests/programs/kept.c.
THREADS, SWEEPS, CELLS, CALLS_FOR_FIBONACCI_20 = 2, 400, 1 << 16, 21891


def report(path, view="flat"):
    return json.loads(tacho("report", "--json", "--view", view, path).stdout)


def numbers_in(row, prefix=""):
    """All but ids and zeros, with nested keys joined."""
    numbers = {}
    for key, value in row.items():
        if isinstance(value, dict):
            numbers |= numbers_in(value, f"{key} ")
        elif type(value) in (int, float) and value and key.split("_")[-1] != "id":
            numbers[prefix + key] = value
    return numbers


def figures_of(path, views):
    """The totals, and the rows that are not in a library's source."""
    figures = {}
    for view in views:
        document = report(path, view)
        figures["all"] = numbers_in({key: document.get(key) for key in ("totals", "sampling")}) | figures.get("all", {})
        for row in document["rows"]:
            if view == "openmp" or "file" not in row or (row["file"] or "").startswith("/srv/example/"):
                figures[" ".join([view, *(str(row[key]) for key in VIEWS[view])])] = numbers_in(row)
    return figures


@pytest.mark.parametrize("name", NAMES)
def test_a_kept_file_has_the_same_figures(name):
    expected = json.loads((KEPT / f"{name}.json").read_text())
    found = figures_of(
        KEPT / f"{name}.tacho", [view for view in VIEWS if any(row.startswith(view) for row in expected)]
    )
    assert found.keys() == expected.keys()
    for row, numbers in expected.items():
        assert {key: found[row].get(key) for key in numbers} == pytest.approx(numbers, rel=1e-12), row


@pytest.mark.parametrize("name", ["count", "record-calls"])
def test_its_calls_are_those_that_the_program_makes(name):
    calls = {row["name"]: row["calls"] for row in report(KEPT / f"{name}.tacho")["rows"]}
    assert (calls["sweep"], calls["fibonacci"]) == (THREADS * SWEEPS, THREADS * CALLS_FOR_FIBONACCI_20)


def test_its_jumps_are_those_that_the_program_makes():
    tacho("export", "--to", "callgrind", "-o", "exported", KEPT / "count.tacho")
    skipped = len(range(0, CELLS, 3))
    assert f"jcnd={THREADS * SWEEPS * skipped}/{THREADS * SWEEPS * CELLS} " in Path("exported").read_text()


if __name__ == "__main__":
    profile = Path(sys.argv[1])
    rows = figures_of(profile, [view for view in VIEWS if view != "openmp" or "openmp" in profile.name]).items()
    lines = ",\n".join(f"{json.dumps(row)}: {json.dumps(numbers)}" for row, numbers in rows)
    profile.with_suffix(".json").write_text(f"{{\n{lines}\n}}\n")

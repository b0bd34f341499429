"""tacho merge."""

import os
import resource
from pathlib import Path

import pytest

from commands import TACHO, started, tacho
from graph_text import callgrind, costs, folded, report
from programs import SOURCES


def test_a_record_and_a_count_give_seconds_and_calls(build):
    Path("work.c").write_text(
        "volatile long sink;\n"
        "__attribute__((noinline)) void work(void) { for (int i = 0; i < 300000; i++) sink = sink * 3 + i; }\n"
        "int main(void) { for (int i = 0; i < 100; i++) work(); }\n"
    )
    program = build.compile(Path("work.c").absolute())
    for verb in "record", "count":
        tacho(verb, "-q", "-o", verb, "--", program)
    tacho("merge", "-o", "both", "record", "count")
    (work,) = (row for row in report("both")["rows"] if row["name"] == "work")
    assert (work["calls"], work["self"]["cpu"]) == (100, costs("record")["work"][0])


def test_threads_stay_with_their_runs(build):
    program = build.compile("twin.c", SOURCES / "twin_other.c", SOURCES / "exact.S")
    for name in "abc":
        tacho("count", "-q", "-o", name, "--", program)
    tacho("merge", "-o", "sum", *"abc")
    apart = [row for name in "abc" for row in report("--view", "threads", name)["rows"]]
    together = report("--view", "threads", "sum")["rows"]
    assert sorted(together, key=lambda row: row["tid"]) == sorted(apart, key=lambda row: row["tid"])


def test_memory_does_not_follow_the_number_of_files():
    path = callgrind("one", {f"f{i}": i for i in range(2000)})

    os.mkfifo("last")

    def peak_kibibytes(files):
        no_quarantine = os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=0"}
        with started(TACHO, "merge", "-o", "/dev/null", *[path] * files, "last", env=no_quarantine) as child:
            # This waits until all the other files are merged.
            with open("last", "w") as last:
                status = Path(f"/proc/{child.pid}/status").read_text()
                last.write("main;f 1\n")
            assert child.wait() == 0
        return int(status.split("VmHWM:")[1].split()[0])

    # Keeping the rows would take over 70 KiB a file.
    assert peak_kibibytes(110) < peak_kibibytes(10) + 3000


@pytest.mark.parametrize("fault", ["bad input", "is input", "overflow", "full disk"])
def test_a_failure_damages_nothing(fault):
    good, output = callgrind("good", {"f": 2**59}), callgrind("out", {"precious": 1})
    Path("bad").write_text("no profile\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    more = {"bad input": ["bad"], "is input": ["./out"], "overflow": [good, good], "full disk": []}[fault]
    limit = (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40))) if fault == "full disk" else None
    tacho("merge", "-o", output, good, *more, status=1, preexec_fn=limit)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_filter_may_keep_nothing_of_one_file():
    first, second = folded("first", {"a;x": 1, "b;x": 2}), folded("second", {"b;x": 4})
    assert "second is left out" in tacho("merge", "-o", "sum", "--focus", "a", first, second).stderr
    assert costs("sum") == {"a": (0, 1), "x": (1, 1)}

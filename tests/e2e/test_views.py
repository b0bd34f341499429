"""The options of tacho report, on small profiles written here."""

import csv
import fcntl
import json
import os
import pty
import struct
import subprocess
import termios
from pathlib import Path

import pytest

from commands import TACHO, TIMEOUT_SECONDS, tacho

VIEWS = "flat", "graph", "tree", "lines", "threads", "objects", "usage"
LONG_NAME = f"void mesh::Grid<{', '.join(['std::pair<double, double>'] * 4)}>::refine<int>(int)"

# even and odd call each other, and the costs of those calls overlap, as callgrind writes them with one level.
RECURSIVE = """events: Ir Bytes
fl=a.c
fn=main
1 10 5
cfn=even
calls=1 10
2 90 -25
fn=even
10 50 -30
cfn=odd
calls=5 20
11 400 10
fn=odd
20 40 5
cfn=even
calls=4 10
21 350 -60
"""


def write(text):
    Path("profile").write_text(text)
    return "profile"


def rows(*arguments):
    return json.loads(tacho("report", "--json", *arguments).stdout)["rows"]


def on_terminal(*arguments, **environment):
    """What a terminal of 12 rows and 80 columns is sent."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 12, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"} | environment
    with open(ours, "rb", buffering=0) as screen, open(theirs, "wb", buffering=0) as terminal:
        command = [TACHO, "report", *arguments]
        subprocess.run(command, stdout=terminal, env=environment, check=True, timeout=TIMEOUT_SECONDS)
        terminal.write(b"END")
        text = b""
        while not text.endswith(b"END"):
            text += screen.read(4096)
    return text.decode()


@pytest.mark.parametrize("view", VIEWS)
def test_csv_has_the_rows_of_json(view):
    path = write(RECURSIVE)
    table = list(csv.DictReader(tacho("report", "--csv", "--view", view, path).stdout.splitlines()))
    wanted = rows("--view", view, path)
    assert len(table) == len(wanted)
    for found, row in zip(table, wanted, strict=True):
        for kind in "self", "inclusive":
            for event, cost in row.get(kind, {}).items():
                assert found[f"{kind}_{event}"] == str(cost)


def test_csv_has_no_formulas():
    path = write('=cmd|"x",y 4\n+a 3\n-b 2\n@c 1\n')
    table = csv.DictReader(tacho("report", "--csv", path).stdout.splitlines())
    assert [row["name"] for row in table] == ['\'=cmd|"x",y', "'+a", "'-b", "'@c"]
    assert ",-30," in tacho("report", "--csv", write(RECURSIVE)).stdout


@pytest.mark.parametrize("view", ["flat", "graph", "tree", "lines"])
def test_nothing_passes_the_total(view):
    path = write(RECURSIVE)
    assert max(row["inclusive"]["Ir"] for row in rows("--view", view, path)) in (90, 100)
    words = tacho("report", "--view", view, "-e", "Bytes,Ir", path).stdout.split()
    assert 50 < max(abs(float(word.strip("~%"))) for word in words if word.endswith("%")) <= 100


def test_sorting_thresholds_and_events():
    path = write(RECURSIVE)
    for key, first in ("self", "even"), ("inclusive", "main"), ("name", "even"):
        assert rows("--sort", key, path)[0]["name"] == first
    assert rows("--sort", "calls", path)[-1]["name"] == "main"
    text = tacho("report", "--threshold", "40", "-e", "Ir,Bytes", path).stdout
    assert "1 more function below 40%" in text
    assert text.index("Self Ir") < text.index("Self Bytes")


@pytest.mark.parametrize(
    "words",
    ["--time 2:1", "--time 5", "--time a:b", "--rank x", "--sort size", "--view tree --sort name", "--json --csv"],
)
def test_wrong_usage(words):
    assert "--help" in tacho("report", *words.split(), write(RECURSIVE), status=2).stderr


def test_a_filter_says_what_it_keeps():
    path = write("main;a;work 30\nmain;b;work 10\n")
    assert "--focus a keeps 75.0% of all" in tacho("report", "--focus", "a", path).stdout
    assert {row["name"] for row in rows("--ignore", "a", path)} == {"main", "b", "work"}
    assert "matches 'c'" in tacho("report", "--focus", "c", path, status=1).stderr


def test_long_names_fit_a_terminal_unless_asked_for_whole():
    path = write(f"{LONG_NAME} 1\n")
    assert "mesh::Grid<...>::refine<int>(int)" in on_terminal(path)
    assert LONG_NAME in on_terminal("--full-names", path)
    assert LONG_NAME in tacho("report", path).stdout


def test_only_long_text_on_a_terminal_is_paged():
    path = write("".join(f"f{number} 1\n" for number in range(20)))
    pager = "sed s/^/paged/"
    assert "paged" in on_terminal(path, PAGER=pager)
    for options in ["-n", "2"], ["--no-pager"], ["--csv"]:
        assert "paged" not in on_terminal(*options, path, PAGER=pager)
    assert "f19" in on_terminal(path, PAGER="./no-such-pager")
    assert "paged" not in tacho("report", path, env=os.environ | {"PAGER": pager}).stdout

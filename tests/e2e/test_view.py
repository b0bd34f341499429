"""tacho view: the command, what it writes, and how the viewer is built. The browser's side is in viewer/tests."""

import base64
import gzip
import json
import os
import re
import shutil
import struct
import time
from collections import Counter
from pathlib import Path

import pytest

from commands import PROJECT, run, tacho, write_executable
from graph_text import callgrind, folded, report


def pieces(*arguments):
    page = tacho("view", "-o", "-", *arguments).stdout
    found = re.findall(r'<script type="application/gzip" id="piece-([\w-]+)">([^<]*)</script>', page)
    return {name: gzip.decompress(base64.b64decode(text)) for name, text in found}


class Columns:
    """A profile's piece."""

    def __init__(self, piece):
        self.piece = piece
        index = json.loads(piece[int.from_bytes(piece[-8:], "little") : -8])
        self.tables = index["tables"]
        strings = piece[: index["stringBytes"]].decode().split("\0")
        self.names = [strings[name] for name in self.column("functions", "name")]

    def column(self, table, name):
        table = self.tables[table]
        column = table["costs"][name] if isinstance(name, int) else table["columns"][name]
        code = {1: "B", 2: "H", 4: "I", 8: "d"}[column["stored"]]
        return struct.unpack_from(f"<{table['length']}{code}", self.piece, column["offset"])

    def self_costs(self):
        functions = self.column("locations", "function")
        costs = Counter()
        for location, cost in zip(self.column("selves", "location"), self.column("selves", 0), strict=True):
            costs[self.names[functions[location]]] += cost
        return dict(+costs)


def environment(**changes):
    kept = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return {**kept, "TMPDIR": ".", **changes}


@pytest.mark.parametrize("largest", [255, 256, 65535, 65536, 2**32 - 1, 2**32, 2**53])
def test_columns_hold_their_costs(largest):
    selves = {"small": 3, "large": largest}
    assert Columns(pieces(callgrind("profile", selves))["main"]).self_costs() == selves


def test_files_are_summed_and_filtered():
    first = callgrind("first", {"f": 5, ("g", "g.c", "/lib/other.so"): 7})
    both = pieces(first, callgrind("second", {"f": 20}), "--object", "app")
    assert Columns(both["main"]).self_costs() == {"f": 25, "(other objects)": 7}
    assert json.loads(both["facts"])["title"] == "first and 1 more"


def test_names_that_are_not_utf8_are_escaped():
    Path("odd").write_bytes(b"main;caf\xe9 1\nmain;caf\xc3\xa9 1\n")
    assert {"caf\\xe9", "café"} <= set(Columns(pieces("odd")["main"]).names)


def test_facts_have_the_reports_doubts():
    tacho("record", "-q", "-o", "sleep.tacho", "sleep", "0.6")
    facts, truth = json.loads(pieces("sleep.tacho")["facts"]), report("sleep.tacho")
    assert facts["warnings"] == truth["warnings"]
    assert facts["sampling"]["samples"] == truth["sampling"]["samples"]
    assert facts["mostlyWaited"]
    assert max(wait["time"] for wait in facts["waits"]) > 0.1e9


def test_inlined_functions_are_in_a_piece_of_their_own():
    Path("inline.c").write_text(
        "static inline __attribute__((always_inline)) void inner(volatile int *n) { while (*n) --*n; }\n"
        "int main(void) { volatile int n = 1000; inner(&n); }\n"
    )
    run("gcc", "-g", "-O1", "inline.c", "-o", "inline")
    tacho("count", "-q", "-o", "inline.tacho", "./inline")
    page = pieces("inline.tacho")
    assert "inner" not in Columns(page["main"]).self_costs()
    assert "inner" in Columns(page["main-inlines"]).self_costs()
    assert "main-inlines" not in pieces(folded("plain", {"main": 1}))


def test_a_comparison_pairs_functions_and_clones_and_leaves_both_profiles_whole():
    old_costs, new_costs = {"goes": 1, "parse": 100}, {"parse.part.0": 50, "parse": 20, "comes": 2}
    page = pieces("--base", callgrind("old", old_costs), callgrind("new", new_costs))
    old, new, facts = Columns(page["base"]), Columns(page["main"]), json.loads(page["facts"])
    assert (old.self_costs(), new.self_costs()) == (old_costs, new_costs)
    partners = {name: facts["baseOf"][new.names.index(name)] for name in new_costs}
    assert partners == {"parse": old.names.index("parse"), "parse.part.0": old.names.index("parse"), "comes": -1}
    assert new.names[facts["leaderOf"][new.names.index("parse.part.0")]] == "parse"
    assert "withinNoise" not in facts


def test_a_sampled_comparison_says_which_changes_are_noise():
    def samples(path, counts):
        lines = (f"app 1 1.0: 1000 cycles:\n\t10 {name} (/app)\n\n" * count for name, count in counts.items())
        Path(path).write_text("".join(lines))
        return path

    page = pieces("--base", samples("old", {"same": 100, "grows": 100}), samples("new", {"same": 105, "grows": 200}))
    noise = dict(zip(Columns(page["main"]).names, json.loads(page["facts"])["withinNoise"], strict=True))
    assert (noise["same"], noise["grows"]) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o page.html missing", "missing"),
        ("-o page.html --base other profile", "share no event"),
        ("--base other profile", "share no event"),
        ("-o profile profile", "is also the output"),
        ("-o other --base other profile", "is also the output"),
        ("-o missing/page.html profile", "cannot write"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(arguments, cause):
    callgrind("profile", {"f": 1})
    callgrind("other", {"f": 1}, event="Dr")
    Path("page.html").write_text("earlier")
    before = {path: path.read_text() for path in Path().iterdir()}
    assert cause in tacho("view", *arguments.split(), status=1, env=environment()).stderr
    assert {path: path.read_text() for path in Path().iterdir()} == before


def test_with_no_display_the_path_of_a_private_page_is_printed():
    result = tacho("view", folded("profile", {"main": 1}), env=environment())
    page = Path(result.stdout.strip())
    assert "no display" in result.stderr
    assert page.read_text().startswith("<!doctype html>")
    assert (page.parent, page.stat().st_mode & 0o777) == (Path.cwd(), 0o600)


def test_with_a_display_the_browser_is_given_the_page():
    write_executable("xdg-open", '#!/bin/sh\necho "$1" >opened\n')
    opened = Path("opened")
    opened.touch()
    result = tacho("view", folded("profile", {"main": 1}), env=environment(DISPLAY="none", PATH=str(Path.cwd())))
    deadline = time.monotonic() + 30
    while not opened.read_text() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert opened.read_text() == result.stdout


def test_with_no_browser_the_page_is_kept():
    result = tacho("view", folded("profile", {"main": 1}), env=environment(DISPLAY="none", PATH=str(Path.cwd())))
    assert "cannot run xdg-open" in result.stderr
    assert Path(result.stdout.strip()).stat().st_size


def test_the_page_carries_the_licences_of_its_libraries():
    page = tacho("view", "-o", "-", folded("profile", {"main": 1})).stdout
    libraries = json.loads((PROJECT / "viewer/package.json").read_text())["dependencies"].keys() - {"esbuild"}
    assert libraries <= set(re.findall(r"/\*! (\S+) [\d.]+\n", page))


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (PROJECT / "viewer/package-lock.json").read_text()


@pytest.mark.parametrize(("fakes", "cause"), [({}, "Node 18"), ({"node": 0, "npm": 1}, "registry")])
def test_a_viewer_that_cannot_be_bundled_leaves_its_reason_and_no_stamp(fakes, cause):
    Path("bin").mkdir()
    for name in "realpath", "mkdir", "rm", "touch", "cmp", "cp", "chmod":
        Path("bin", name).symlink_to(shutil.which(name))
    for name, status in fakes.items():
        write_executable(f"bin/{name}", f"#!/bin/sh\nexit {status}\n")
    run(PROJECT / "scripts/bundle-viewer", PROJECT / "viewer", "bundle", env={"PATH": str(Path("bin").absolute())})
    assert cause in Path("bundle/problem.txt").read_text()
    assert Path("bundle/viewer.js").read_text() == ""
    assert not Path("bundle/stamp").exists()

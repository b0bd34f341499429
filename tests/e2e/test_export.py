"""tacho export, against each format's real reader and against tacho's own."""

import json
import os
import random
import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from commands import run, tacho
from graph_text import callgrind, costs, folded

ODD = 'a "b" \\N &lt; <i>{é};\x1b[0m'
ODD_AS_TEXT = ODD.replace("\x1b", "\\x1b")
ESTIMATE = "[estimated from call edges]"
JUMPS = (
    "positions: instr line\nevents: Ir\nob=app\nfl=a.c\nfn=f\n0x10 1 9\n"
    "jcnd=2/5 0x18 3\n0x10 1\njfi=b.c\njfn=g\njump=4 0x40 7\n0x14 2\nfl=b.c\nfn=g\n0x40 7 4\n"
)


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {' and '.join(programs)}")


def export(form, source, *flags):
    tacho("export", "--to", form, "-o", f"as.{form}", *flags, source)
    return Path(f"as.{form}")


def diamond():
    calls = [("main", "left", 1, 300), ("main", ODD, 2, 600), ("left", "leaf", 5, 200), (ODD, "leaf", 7, 400)]
    return callgrind("diamond", {"main": 100, "left": 100, ODD: 200, "leaf": 600, "tiny": 1}, calls)


def random_stacks(seed, recursive):
    generator = random.Random(seed)
    stacks = Counter()
    for _ in range(60):
        frames = generator.choices("abcdefgh", k=generator.randint(0, 6))
        stacks[";".join(["main", *(frames if recursive else sorted(set(frames)))])] += generator.randint(1, 10**7)
    truth = {}
    for stack, cost in stacks.items():
        for name in set(stack.split(";")):
            own, inclusive = truth.get(name, (0, 0))
            truth[name] = own + cost * (name == stack.split(";")[-1]), inclusive + cost
    return folded("stacks", stacks), truth


def firefox_stacks(path):
    """Weights by stack, after checking what the profiler relies on."""
    document, weights = json.loads(path.read_text()), Counter()
    for thread in document["threads"]:
        for table in (value for value in thread.values() if isinstance(value, dict)):
            assert {len(column) for column in table.values() if isinstance(column, list)} == {table["length"]}
        names = []
        for frame, prefix in zip(thread["stackTable"]["frame"], thread["stackTable"]["prefix"], strict=True):
            name = thread["stringArray"][thread["funcTable"]["name"][thread["frameTable"]["func"][frame]]]
            names.append((name,) if prefix is None else (*names[prefix], name))
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])
        for stack, weight in zip(thread["samples"]["stack"], thread["samples"]["weight"], strict=True):
            weights[names[stack]] += weight
    return weights


@pytest.mark.parametrize("number", range(4))
def test_stacks_survive_round_trips(number):
    source, truth = random_stacks(number, recursive=True)
    assert costs(export("pprof", source)) == truth
    assert sorted(export("folded", source).read_text().splitlines()) == sorted(Path(source).read_text().splitlines())
    lines = [f"{';'.join(stack)} {cost}" for stack, cost in firefox_stacks(export("firefox", source)).items()]
    assert sorted(lines) == sorted(Path(source).read_text().splitlines())


@pytest.mark.parametrize("number", range(4))
def test_stacks_from_edges_keep_inclusive_costs_without_recursion(number):
    source, truth = random_stacks(number, recursive=False)
    graph = export("callgrind", source)
    assert costs(graph) == truth
    assert costs(export("pprof", graph)) == truth
    assert costs(export("folded", graph)) == truth | {ESTIMATE: (0, truth["main"][1])}


@pytest.mark.parametrize("number", range(4))
def test_stacks_from_edges_keep_self_costs_and_the_root_under_recursion(number):
    source, truth = random_stacks(number, recursive=True)
    estimate = costs(export("pprof", export("callgrind", source)))
    assert {name: cost[0] for name, cost in estimate.items()} == {name: cost[0] for name, cost in truth.items()}
    assert estimate["main"] == truth["main"]


@pytest.mark.parametrize("form", ["pprof", "folded", "firefox"])
def test_an_estimate_and_what_is_dropped_are_named(form):
    messages = tacho("export", "--to", form, "-o", "out", diamond()).stderr
    assert "estimate from call edges" in messages
    assert "left out: call counts" in messages


def test_odd_names_stay_one_frame():
    name = ODD_AS_TEXT.replace(";", "\\x3b")
    assert f"{ESTIMATE};main;{name};leaf 400" in export("folded", diamond()).read_text().splitlines()
    assert firefox_stacks(export("firefox", diamond()))["main", ODD_AS_TEXT, "leaf"] == 400


@needs("go")
def test_pprof_reads_it(tmp_path):
    environment = os.environ | {"HOME": str(tmp_path)}
    listing = run("go", "tool", "pprof", "-top", "-nodefraction=0", export("pprof", diamond()), env=environment)
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", listing.stdout, re.MULTILINE)
    wanted = {"leaf": (600, 600), ODD_AS_TEXT: (200, 600), "left": (100, 300), "main": (100, 1000), "tiny": (1, 1)}
    assert {name: (int(own), int(inclusive)) for own, inclusive, name in rows} == wanted
    assert "estimate from call edges" in listing.stdout
    assert listing.stderr == ""


@needs("dot")
def test_dot_draws_it():
    drawing = run("dot", "-Tsvg", export("dot", diamond()))
    texts = [node.text.strip() for node in ElementTree.fromstring(drawing.stdout).iterfind(".//{*}text")]
    assert {ODD_AS_TEXT, "59.9% (self 20.0%)", "12 calls", "40.0%", "7 calls"} <= set(texts)
    assert "tiny" not in texts
    assert any("left out: 1 function under 0.5%" in text for text in texts)
    assert drawing.stderr == ""


@needs("callgrind_annotate")
def test_jumps_are_summed_and_kept():
    Path("jumps").write_text(JUMPS)
    path = export("callgrind", "jumps", "jumps")
    assert "jcnd=4/10 0x18 3\n0x10 1\n" in path.read_text()
    assert re.search(r"^jfi=.*\njfn=.*\njump=8 0x40 7\n0x14 2$", path.read_text(), re.MULTILINE)
    listing = run("callgrind_annotate", "--auto=no", "--show-percs=no", path)
    assert re.search(r"18 +a.c:f", listing.stdout)
    assert listing.stderr == ""


@needs("kcachegrind", "xvfb-run", "xauth", "dbus-run-session")
def test_kcachegrind_finds_no_fault(tmp_path):
    """It is also given a damaged file, whose complaint shows that loading happened and that faults are printed."""
    Path("jumps").write_text(JUMPS)
    tacho("count", "-q", "--cache", "--branch", "--jumps", "--bus", "--syscalls", "-o", "simulated", "true")
    path = export("callgrind", "jumps", diamond(), "simulated")
    Path("damaged").write_text("events: Ir\nfl=a.c\nfn=(7)\n1 1\n")
    environment = os.environ | {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "QT_LOGGING_RULES": ""}
    script = (
        'kcachegrind "$1" damaged >log 2>&1 & '
        'for _ in $(seq 450); do grep -q "damaged.*:" log && break; sleep 0.1; done; kill $!'
    )
    run("xvfb-run", "-a", "dbus-run-session", "sh", "-c", script, "sh", path, env=environment)
    log = Path("log").read_text()
    assert "damaged" in log
    assert path.name not in log

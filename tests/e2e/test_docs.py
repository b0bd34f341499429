"""The manual's commands run, its options exist, and its links lead somewhere."""

import functools
import os
import re
import shutil
from pathlib import Path

import pytest

from commands import PROJECT, TACHO, run, tacho, write_executable

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

# These build or install tacho, which has been done by now, and is tested where packages are.
SET_UP = re.compile(r"(make|sudo|tar|git|cmake|cd) ")
# Other people's programs, which few machines have. Each reads what tacho wrote, or writes what it reads.
STAND_INS = {
    "flamegraph.pl": "grep ';' >/dev/null",
    "gprof2dot": "grep 'Call graph' >/dev/null && echo 'digraph {}'",
    "perf": r"printf 'solver 7 1.000000: 1000 cpu-clock:\n\t401000 main (/solver)\n\n'",
    # A launcher gives each process its rank. tests/e2e/test_ranks.py has a real one, in a network of its own.
    "mpirun": 'shift 2; [ "$1" = tacho-merge-mpi ] && { shift; exec tacho merge "$@"; }\n'
    'for rank in 0 1; do PMI_RANK=$rank PMI_SIZE=2 "$@" || exit; done',
}
# Ends the server that a page left running. A sleep lasts until that has done some work.
PRELUDE = """
set -e -o pipefail
trap 'touch stop; wait' EXIT
sleep() { for round in 1 2; do rm -f alive; until [ -e alive ]; do command sleep 0.02; done; done; }
"""


def blocks(page, language):
    return [
        text
        for found, text in re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
        if re.fullmatch(language, found)
    ]


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if not SET_UP.match(line)]


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """The files that the pages take for granted."""
    folder = tmp_path_factory.mktemp("stock")
    for example in (PROJECT / "examples").iterdir():
        shutil.copy(example, folder)
    (folder / "build").symlink_to(TACHO.parent)
    (folder / "bin").mkdir()
    for name, script in STAND_INS.items():
        write_executable(folder / "bin" / name, f"#!/bin/sh\n{script}\n")
    write_executable(folder / "server", "#!/bin/sh\nuntil [ -e stop ]; do touch alive; sleep 0.02; done\n")
    run("gfortran", "-g", "-O2", "-fno-inline", "-fopenmp", "solver.f90", "-o", "solver", cwd=folder)
    run("gfortran", "-g", "-O2", "-pg", "solver.f90", "-o", "program", cwd=folder)
    run("./program", cwd=folder)
    tacho("count", "-q", "--cache", "-o", "solver.1234.tacho", "./solver", 20, 20, cwd=folder, env=environment())
    tacho("count", "-q", "--repeatable", "-o", "old.tacho", "./solver", 150, 210, cwd=folder, env=environment())
    tacho("export", "--to", "callgrind", "-o", "callgrind.out.1234", "solver.1234.tacho", cwd=folder)
    tacho("record", "-q", "-o", "recorded.tacho", "./solver", 300, 300, cwd=folder, env=environment())
    tacho("export", "--to", "pprof", "-o", "old.pb.gz", "recorded.tacho", cwd=folder)
    copies = {"app": "solver", "gmon.out.1": "gmon.out", "new.tacho": "old.tacho", "new.pb.gz": "old.pb.gz"}
    for copy, original in copies.items():
        shutil.copy2(folder / original, folder / copy)
    return folder


def environment():
    """With no display, the viewer opens no browser."""
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "BROWSER"}
    path = f"{Path('bin').absolute()}:{TACHO.parent}:{os.environ['PATH']}"
    return {**kept, "PATH": path, "PREFIX": str(PROJECT), "OMP_NUM_THREADS": "1", "TMPDIR": os.getcwd()}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands_run(page, stock):
    shutil.copytree(stock, ".", symlinks=True, dirs_exist_ok=True)
    run("bash", "-x", "-c", PRELUDE + "\n".join(commands(page)), env=environment())


@for_each_page
def test_no_command_escapes_being_run(page):
    """Only a synopsis, which has brackets, may be in a block that is not marked."""
    lines = (line for block in blocks(page, "|text") for line in block.splitlines())
    assert not [line for line in lines if re.match(r"(tacho|mpirun|gcc|gfortran) [^\[]*$", line)]


@functools.cache
def help_of(verb):
    return tacho(verb, "--help").stdout


@for_each_page
def test_options_exist(page):
    verbs = "record|count|report|annotate|view|diff|merge|export"
    for verb, words in re.findall(rf"\btacho ({verbs})( [^`\n|#$]*)", page.read_text()):
        for option in re.findall(r"(?<=[ \[])--?[A-Za-z][\w-]*", words):
            assert re.search(rf"(?<![\w-]){option}(?![\w-])", help_of(verb)), f"tacho {verb} has no {option}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@for_each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme]


def test_tutorial_finds_its_slow_spot(stock):
    run("gcc", "-g", "-O2", stock / "heat.c", "-o", "heat")
    tacho("count", "-q", "--cache", "--repeatable", "-o", "misses.tacho", "./heat", 1)
    table = tacho("report", "--inlines", "-e", "D1mr", "--limit", 1, "misses.tacho").stdout
    # Each of both plates' elements is read once, and misses.
    assert re.search(rf"^ *{2 * 1024 * 1024:,} .* largest_change \[inlined\]", table, re.MULTILINE)

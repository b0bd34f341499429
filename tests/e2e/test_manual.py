"""Help, man pages and completions agree with each other, and with what tacho accepts."""

import functools
import os
import re
import shutil
from pathlib import Path

import pytest

from commands import PROJECT, TACHO, run, tacho
from shells import SHARE, SHELLS, offers

pytestmark = pytest.mark.skipif(not SHARE.is_dir(), reason="TACHO is not in a build folder")


@functools.cache
def help_of(*command):
    return tacho(*command, "--help").stdout


def commands():
    return re.findall(r"^  (\w+)  +[A-Z]", help_of(), re.M)


def options_of(command):
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", help_of(command), re.M))


def examples_of(*command):
    return re.findall(r"^  (tacho .*?)  +# ", help_of(*command), re.M)


def values_in_help(command, option):
    text = re.search(rf"^ +{option} [A-Z]+ +(.*)", help_of(command), re.M)[1]
    return set(re.split(r", | or ", re.sub(r" \(.*?\)", "", text)))


def man(page):
    settings = {"MANPATH": str(SHARE / "man"), "MANWIDTH": "80", "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]}
    result = run("man", "--warnings=w", page, env=settings)
    assert result.stderr == ""
    assert max(map(len, result.stdout.splitlines())) <= 80
    return " ".join(result.stdout.split())


def test_version_is_the_projects():
    version = re.search(r"project\(tacho VERSION (\S+)", (PROJECT / "CMakeLists.txt").read_text())[1]
    assert tacho("--version").stdout == f"tacho {version}\n"
    assert f"tacho {version}" in man("tacho")


def test_each_command_has_a_man_page_with_all_of_its_help():
    assert {"record", "count", "callgrind_control"} < set(commands())
    overview = man("tacho")
    for command in commands():
        assert f"tacho-{command}(1)" in overview
        page = man(f"tacho-{command}")
        assert examples_of(command), command
        meanings = re.findall(r"^ +(?:-\w, )?--\S+(?: \S+)?  +(.*)", help_of(command), re.M)
        assert len(meanings) == len(options_of(command)) > 0
        for text in *options_of(command), *meanings, *examples_of(command):
            assert text in page
        assert (PROJECT / "docs" / re.search(r"share/doc/tacho/(\S+),", page)[1]).is_file()


def test_the_examples_work():
    run("gfortran", "-g", "-O2", "-fno-inline", "-pg", PROJECT / "examples/solver.f90", "-o", "solver")
    run("./solver", 20, 30)
    run("gfortran", "-g", "-O2", "-fno-inline", PROJECT / "examples/solver.f90", "-o", "plain")
    os.rename("solver", "with-pg")
    os.rename("plain", "solver")
    tacho("count", "-o", "old.tacho", "./solver", 20, 30)
    shutil.copy("old.tacho", "new.tacho")
    settings = {"PATH": f"{TACHO.parent}:{os.environ['PATH']}", "TMPDIR": os.getcwd()}
    for line in examples_of() + [line for command in commands() for line in examples_of(command)]:
        if "4242" in line or "callgrind_control" in line:
            continue  # These steer other processes.
        line = re.sub(r"\./solver \d+ \d+", "./solver 20 30", line).replace("./solver gmon", "./with-pg gmon")
        shutil.copy("old.tacho", "run.tacho")
        run("sh", "-c", line, env=settings)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_every_command_and_option(shell):
    wanted = {"tacho ": set(commands()), "tacho --": {"--help", "--version"}}
    wanted |= {f"tacho {command} --": options_of(command) for command in commands()}
    found = offers(shell, wanted)
    # fish lists an option whose value is optional twice.
    assert {line: {word.split("=")[0] for word in words} for line, words in found.items()} == wanted


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_values(shell):
    Path("my run.tacho").touch()
    Path("mine").mkdir()
    Path("solver").touch(0o755)
    files = {"my run.tacho", "mine"}
    wanted = {
        "tacho report --view ": values_in_help("report", "--view"),
        "tacho report --sort ": values_in_help("report", "--sort"),
        "tacho export --to ": values_in_help("export", "--to"),
        "tacho report solver --view=tr": {"--view=tree"},
        "tacho report --time 1:2 --view tr": {"tree"},
        "tacho record --sampler p": {"perf", "ptrace"},
        "tacho record -o file -e page": {"page-faults"},
        "tacho annotate --context a": {"all"},
        "tacho callgrind_annotate --tree call": {"caller", "calling"},
        "tacho valgrind --tool=call": {"--tool=callgrind"},
        "tacho valgrind --tool=callgrind --dump-instr=y": {"--dump-instr=yes"},
        "tacho valgrind --log-file=sol": {"--log-file=solver"},
        "tacho control 1 d": {"dump"},
        "tacho report m": files,
        "tacho diff solver m": files,
        "tacho view --base m": files,
        "tacho count -qo m": files,
        "tacho annotate --source-dir m": {"mine"},
        "tacho report --limit m": set(),
        "tacho doctor m": set(),
        "tacho count --cache -o file ./sol": {"./solver"},
        "tacho count -qo file sha256su": {"sha256sum"},
        "tacho record -- sha256su": {"sha256sum"},
        "tacho record ./solver m": files,
        "tacho record ./solver --sampl": set(),
    }
    if shell != "bash":  # Alone, it knows no other program's options.
        wanted |= {f"tacho record {words} ls --colo": {"--color"} for words in ("-q", "--", "-q --", "-o file --")}
    pids = f"tacho record -p {str(os.getpid())[:-1]}"
    found = offers(shell, [*wanted, pids])
    if shell != "zsh":  # It offers only the terminal's processes.
        assert str(os.getpid()) in found[pids]
    assert [(line, found[line]) for line in wanted if found[line] != wanted[line]] == []

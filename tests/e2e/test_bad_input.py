"""What cannot work gets one line that names the cause, and the documented status."""

import os
import random
from pathlib import Path

import pytest

from commands import tacho, write_executable
from profiles import count
from programs import sections, spin_cost

NOT_FOUND, CANNOT_RUN, OWN_FAILURE = 127, 126, 125
UNREADABLE, USAGE = 1, 2
ELF_MACHINE_OFFSET, AARCH64 = 18, 183


def assert_refused(*arguments, status, naming):
    """The line holds each of the strings, or one of each tuple of strings."""
    process = tacho(*arguments, status=status)
    assert process.stdout == ""
    (line,) = process.stderr.splitlines()
    for wanted in naming:
        assert any(word.lower() in line.lower() for word in ([wanted] if isinstance(wanted, str) else wanted)), line


def assert_cannot_run(command, *causes, status=CANNOT_RUN):
    assert_refused("count", command, status=status, naming=[Path(command).name, causes])
    assert not list(Path().glob("*.tacho*"))


@pytest.mark.parametrize("command", ["no-such-program", "./no-such-program"])
def test_missing_command(command):
    assert_cannot_run(command, "not found", "no such file", status=NOT_FOUND)


def test_command_without_permission(build):
    Path("program").write_bytes(build.bare("loop.S").read_bytes())
    assert_cannot_run("./program", "permission", "not executable")


def test_folder_as_command():
    os.mkdir("program")
    assert_cannot_run("./program", "directory", "folder")


def test_32_bit_program(build):
    Path("old.S").write_text(".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
    assert_cannot_run(build.compile(Path("old.S").absolute(), "-m32", "-static", "-nostdlib"), "32-bit")


def test_foreign_program(build):
    image = bytearray(build.bare("loop.S").read_bytes())
    image[ELF_MACHINE_OFFSET] = AARCH64
    assert_cannot_run(write_executable("program", bytes(image)), "aarch64", "x86-64", "architecture")


@pytest.mark.parametrize("length", [20, 100, 5000], ids=["in-header", "in-segment-table", "in-code"])
def test_cut_program(build, length):
    image = build.program("calls.c").read_bytes()[:length]
    assert_cannot_run(write_executable("program", image), "cut", "truncated")


def test_missing_dynamic_loader(build):
    assert_cannot_run(build.program("calls.c", "-Wl,--dynamic-linker=/no/such/loader"), "/no/such/loader")


def test_missing_script_interpreter():
    assert_cannot_run(write_executable("script", "#!/no/such/interpreter\n"), "/no/such/interpreter")


def test_script_with_windows_line_ends():
    assert_cannot_run(write_executable("script", "#!/bin/sh\r\nexit 0\r\n"), "carriage return", "CRLF", "\\r")


@pytest.mark.parametrize("path", ["missing/run.tacho", "file/run.tacho", "folder"])
def test_unwritable_output_is_refused_before_the_run(path):
    Path("file").touch()
    os.mkdir("folder")
    assert_refused("count", "-o", path, "touch", "ran", status=OWN_FAILURE, naming=[path, ("directory", "folder")])
    assert not Path("ran").exists()


def test_full_disk(build):
    os.symlink("/dev/full", "full.tacho")
    assert_refused(
        "count", "-q", "-o", "full.tacho", build.bare("loop.S"), status=OWN_FAILURE, naming=["full.tacho", "space"]
    )


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".debug_str", ".symtab"])
def test_damaged_debug_info_costs_only_names(build, section):
    program = build.program("calls.c")
    image = bytearray(program.read_bytes())
    _, offset, size = sections(program)[section]
    # The first header stays whole, so that readers get further in.
    image[offset + 24 : offset + size] = random.Random(section).randbytes(size - 24)
    profile = count(write_executable("damaged", bytes(image)), "recursion")
    own = [(row["calls"], row["self"]["Ir"]) for row in profile.rows if row["object"].endswith("damaged")]
    assert (3, 3 * spin_cost(1000)) in own


def test_report_without_a_profile():
    assert_refused("report", status=UNREADABLE, naming=[".tacho"])
    assert_refused("report", "absent.tacho", status=UNREADABLE, naming=["absent.tacho"])


@pytest.mark.parametrize("content", [b"", random.Random(0).randbytes(4096)], ids=["empty", "noise"])
def test_report_of_something_else(content):
    Path("other.tacho").write_bytes(content)
    assert_refused("report", "other.tacho", status=UNREADABLE, naming=["other.tacho"])


@pytest.mark.parametrize(
    "arguments", ["report --nonsense", "report --view nonsense", "export --to nonsense", "nonsense"]
)
def test_wrong_usage(arguments):
    assert "nonsense" in tacho(*arguments.split(), status=USAGE).stderr

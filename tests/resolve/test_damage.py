import os
import random
import shutil
from pathlib import Path

import pytest
import resolving as r

ROUNDS = int(os.environ.get("RESOLVE_DAMAGE_ROUNDS", "40"))


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


@pytest.mark.parametrize("flags", ["-gz=none", "-gz"])
@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_ruined_section_costs_one_warning_and_no_function(section, flags):
    path = r.build(flags)
    addresses = r.own_code(path)
    before, _ = r.locate(path, addresses)
    _, offset, size = r.sections(path)[section]
    overwrite(path, offset, b"\xff" * size)
    after, [warning] = r.locate(path, addresses)
    assert warning.startswith(f"{path}: ")
    assert [one[1:5] for one in after] == [one[1:5] for one in before]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_file_of_another_build(build_id):
    path = r.build(f"-Wl,--build-id={build_id}")
    main = r.address_of(path, "main")
    r.split_off_debug_file(path)
    r.run("objcopy", "--only-keep-debug", r.build("-O0", f"-Wl,--build-id={build_id}", output="old"), "program.debug")
    [location], [warning] = r.locate(path, [main])
    assert (location.name, location.place) == (f"program+{main:#x}", ":0")
    assert "program.debug is damaged or from another build" in warning


def test_unreadable_unwind_entry_costs_only_its_own_functions():
    # A signal frame has a common entry of its own, which comes first.
    bodies = ".cfi_signal_frame; ret", "inc %eax; ret", "dec %eax; ret"
    Path("frames.s").write_text("".join(f".cfi_startproc; {body}; .cfi_endproc\n" for body in bodies))
    r.run("gcc", "-shared", "-nostdlib", "-s", "frames.s", "-o", "frames")
    places = r.sections("frames")
    version_offset = 8
    overwrite("frames", places[".eh_frame"][1] + version_offset, b"\x09")
    start = places[".text"][0]
    assert {one.start for one in r.ranges("frames")} >= {start + 1, start + 4}


def test_cut_debug_file():
    path = r.build()
    addresses = r.own_code(path)
    r.split_off_debug_file(path)
    os.truncate("program.debug", Path("program.debug").stat().st_size // 2)
    assert len(r.locate(path, addresses)[1]) == 1


def test_split_file_of_another_build():
    path = r.build("-gsplit-dwarf")
    first, second = sorted(Path().glob("*.dwo"))
    shutil.copy(first, second)
    [warning] = r.locate(path, r.own_code(path))[1]
    assert f"{second} is damaged or from another build" in warning


def test_file_overwritten_after_opening():
    path = r.build()
    [location], [warning] = r.locate(path, [r.address_of(path, "main")], ": > program")
    assert location.name == "main"
    assert "overwritten" in warning


def scramble(path, places, addresses):
    """Yields what the driver says of each of many seeded variants of a file."""
    clean = path.read_bytes()
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        image = bytearray(clean)
        offset, size = chance.choice(places)
        for _ in range(chance.choice([1, 4, 32])):
            image[offset + chance.randrange(size)] = chance.choice([0, 0xFF, chance.randrange(256)])
        path.write_bytes(image)
        print("seed", seed)
        yield r.drive("locate", path, addresses)


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gz"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_scrambled_debug_sections(compiler, flags):
    path = r.build(flags, compiler=compiler)
    addresses = r.own_code(path)
    names = [one.name for one in r.locate(path, addresses)[0]]
    places = [where[1:] for name, where in r.sections(path).items() if name.startswith(".debug_")]
    for rows in scramble(path, places, addresses):
        # A damaged file name may hold a line break.
        assert [row[1] for row in rows if len(row) > 5 and row[0].isdigit()] == names
        assert sum(row[0] == "warning" for row in rows) <= 1


def test_scrambled_tables_and_headers():
    path = r.build()
    addresses = r.own_code(path)
    tables = (".symtab", ".strtab", ".dynsym", ".eh_frame", ".dynamic", ".shstrtab")
    places = [r.sections(path)[name][1:] for name in tables]
    section_headers = int.from_bytes(path.read_bytes()[0x28:0x30], "little")
    places += [(section_headers, path.stat().st_size - section_headers)] * 3 + [(64, 56 * 8)]
    for rows in scramble(path, places, addresses):
        assert len(rows) >= len(addresses)

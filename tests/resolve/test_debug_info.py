import re
import shutil
from pathlib import Path

import pytest
import resolving as r


def assert_knows_the_source(path, addresses, *rest):
    locations, warnings = r.locate(path, addresses, *rest)
    assert not warnings
    chain = ["store", r.mark("shapes.h", "store_twice"), "store_twice", r.mark("first.c", "main")]
    assert ("main", r.mark("shapes.h", "store"), chain) in [(one.name, one.place, one.inlined) for one in locations]
    twins = {(one.function, one.declared) for one in locations if one.name == "twin"}
    assert sorted(place for _, place in twins) == [r.mark("first.c", "first twin"), r.mark("second.c", "second twin")]


FORMS = [
    "-gdwarf-4",
    "-gdwarf-5",
    "-O0",
    "-gz",
    "-gdwarf-4 -gsplit-dwarf",
    "-gdwarf-5 -gsplit-dwarf",
    "-ffunction-sections -Wl,--gc-sections",
    "-fuse-ld=lld",
]


@pytest.mark.parametrize("flags", FORMS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_known_lines(compiler, flags):
    path = r.build(*flags.split(), compiler=compiler)
    assert_knows_the_source(path, r.own_code(path))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_byte_agrees_with_addr2line(compiler):
    path = r.build("-gdwarf-4", compiler=compiler)
    addresses = r.own_code(path)[::-1]
    text = r.run("addr2line", "-aie", path, *map(hex, addresses))
    theirs = [re.findall(r"^(\S+:\d+)", block, re.MULTILINE) for block in text.split("0x0")[1:]]
    ours = [[one.place, *one.inlined[1::2]] for one in r.locate(path, addresses)[0]]
    assert len(theirs) == len(ours) > 100
    assert [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1] and pair[0][0][-2:] != ":0"] == []


@pytest.mark.parametrize("method", ["zlib-gnu", "zstd"])
def test_other_compression(method):
    if method not in r.run("objcopy", "--help"):
        pytest.skip(f"objcopy lacks {method}")
    path = r.build()
    r.run("objcopy", f"--compress-debug-sections={method}", path)
    assert_knows_the_source(path, r.own_code(path))


def test_compilers_mixed():
    r.run("clang", "-O2", "-g", "-c", r.FIXTURES / "second.c")
    r.run("gcc", "-O2", "-g", r.FIXTURES / "first.c", "second.o", "-o", "mixed")
    assert_knows_the_source("mixed", r.own_code("mixed"))


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_relative_source_paths_become_absolute(compiler, version):
    shutil.copytree(r.FIXTURES, "src")
    r.run(compiler, "-g", version, "./src/first.c", "src/second.c", "-o", "program")
    files = {one.place.split(":")[0] for one in r.locate("program", r.own_code("program"))[0]}
    assert files == {str(Path("src", name).resolve()) for name in ("first.c", "second.c", "shapes.h")}


@pytest.mark.parametrize("place", ["beside", "crc", ".debug", "by path", "by build id"])
def test_separate_debug_file(place, monkeypatch):
    path = r.build("-gz", "-Wl,--build-id=" + ("none" if place == "crc" else "sha1"))
    addresses = r.own_code(path)
    r.split_off_debug_file(path)
    monkeypatch.setenv("TACHO_DEBUG_DIRS", f"nowhere:{Path.cwd()}/store")
    target = Path("program.debug")
    if place == ".debug":
        target = ".debug" / target
    elif place == "by path":
        target = f"store{Path.cwd()}" / target
    elif place == "by build id":
        target = Path(f"store/.build-id/{r.build_id(path)[:2]}/{r.build_id(path)[2:]}.debug")
    target.parent.mkdir(parents=True, exist_ok=True)
    Path("program.debug").rename(target)
    assert_knows_the_source(path, addresses)


def test_dwz():
    path = r.build()
    r.run("dwz", "-m", "shared.debug", path, r.build("-no-pie", output="sibling"))
    assert ".gnu_debugaltlink" in r.sections(path)
    assert_knows_the_source(path, r.own_code(path))
    shutil.copy("sibling", "shared.debug")
    locations, [warning] = r.locate(path, r.own_code(path))
    assert "shared.debug is damaged or from another build" in warning
    assert r.mark("shapes.h", "store") in {one.place for one in locations}


def test_split_files_moved_with_the_program():
    Path("built").mkdir()
    r.run("sh", "-c", 'cd built && gcc -O2 -g -gsplit-dwarf "$0"/first.c "$0"/second.c -o program', r.FIXTURES)
    Path("built").rename("moved")
    assert_knows_the_source("moved/program", r.own_code("moved/program"))


@pytest.mark.parametrize("command", ["rm program", "rm program; cp /bin/sh program"])
def test_file_goes_away_after_opening(command):
    path = r.build("-gz")
    assert_knows_the_source(path, r.own_code(path), command)


def test_missing_debug_info_is_no_warning():
    path = r.build("-gsplit-dwarf")
    addresses = r.own_code(path)
    r.run("sh", "-c", "rm *.dwo")
    locations, warnings = r.locate(path, addresses)
    assert r.mark("shapes.h", "store") in {one.place for one in locations}
    r.split_off_debug_file(path)
    Path("program.debug").unlink()
    assert warnings == r.locate(path, addresses)[1] == []


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gz", "-fuse-ld=lld"])
def test_lines_of_discarded_code_are_not_given_to_live_code(flags):
    # The linker moves the unused function's lines to address 0, and it is long enough to reach main from there.
    source = ["volatile int sink;", "int main(void) {", *["sink++;"] * 20, "}", "void unused(void) {"]
    Path("long.c").write_text("\n".join([*source, *["sink = 1;"] * 2000, "}\n"]))
    r.run("gcc", "-g", flags, "-ffunction-sections", "-Wl,--gc-sections", "long.c", "-o", "long")
    [main] = [symbol for symbol in r.symbols("long") if symbol.name == "main"]
    locations, _ = r.locate("long", range(main.address, main.address + main.size))
    assert {int(one.place.split(":")[1]) for one in locations} == set(range(2, 24))

from itertools import pairwise
from pathlib import Path

import pytest
import resolving as r

LAYOUTS = ["-pie", "-no-pie", "-static", "-Wl,-z,ibtplt", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold"]


def assert_covers_code(path):
    found = r.ranges(path)
    [(_, start, size)] = r.code_segments(path)
    assert (found[0].start, found[-1].end) == (start, start + size)
    assert all(left.start < left.end == right.start for left, right in pairwise(found))
    return found


@pytest.mark.parametrize("layout", LAYOUTS)
def test_map_agrees_with_nm_and_readelf(layout):
    path = r.build(layout)
    found = assert_covers_code(path)
    for symbol in r.symbols(path):
        if symbol.name in ("main", "twin", "other", "_start"):
            for address in symbol.address, symbol.address + max(symbol.size, 1) - 1:
                assert r.range_at(found, address)[2:] == (symbol.address, False, symbol.name)
    plts = {where[0] for name, where in r.sections(path).items() if name.startswith((".plt", ".iplt")) and where[2]}
    assert {one.start for one in found if one.is_plt} == plts


@pytest.mark.parametrize("layout", LAYOUTS)
def test_offset_of_executable_mapping(layout):
    path = r.build(layout)
    [(offset, address, _)] = r.code_segments(path)
    assert r.drive("offset", path, [offset & ~0xFFF, 1 << 40]) == [[f"{address & ~0xFFF:x}"], ["none"]]


@pytest.mark.parametrize("strip", [False, True])
def test_cold_part_joins_its_own_twin(strip):
    path = r.build()
    twins, colds = ([s for s in r.symbols(path) if s.name == name] for name in ("twin", "twin.cold"))
    assert len(twins) == len(colds) == 2
    if strip:
        r.run("strip", path)
    locations, _ = r.locate(path, [cold.address for cold in colds])
    assert [(one.entry, one.size) for one in locations] == [
        (twin.address, twin.size + cold.size) for twin, cold in zip(twins, colds, strict=True)
    ]


def test_stripping_a_static_program_makes_no_false_join():
    path = r.build("-static")
    truth = {one.start: one.entry for one in r.ranges(path)}
    r.run("strip", path)
    joined = {one.start: one.entry for one in r.ranges(path) if one.start != one.entry}
    assert len(joined) > 10
    assert joined.items() <= truth.items()


@pytest.mark.parametrize("layout", ["-pie", "-fuse-ld=lld"])
def test_stripped_functions_are_bounded_and_named_by_address(layout):
    path = r.build(layout)
    wanted = [s for s in r.symbols(path) if s.name in ("main", "twin", "frame_dummy", "__do_global_dtors_aux", "_init")]
    r.run("strip", path)
    assert_covers_code(path)
    locations, warnings = r.locate(path, [symbol.address + 3 for symbol in wanted])
    assert [one.name for one in locations] == [f"program+{symbol.address:#x}" for symbol in wanted]
    assert not warnings


@pytest.mark.parametrize("hash_style", ["gnu", "sysv"])
def test_no_section_headers(hash_style):
    path = r.build("-shared", "-fPIC", f"-Wl,--hash-style={hash_style}")
    truth = {name: r.address_of(path, name) for name in ("main", "other", "complain", "twin")}
    image = bytearray(path.read_bytes())
    image[0x28:0x30], image[0x3C:0x40] = bytes(8), bytes(4)
    path.write_bytes(image)
    found = assert_covers_code(path)
    for name, address in truth.items():
        assert r.range_at(found, address + 1)[2:] == (address, False, "" if name == "twin" else name)


def test_assembly_labels():
    r.run("gcc", "-nostdlib", "-static", r.FIXTURES / "labels.s", "-o", "labels")
    found = assert_covers_code("labels")
    assert [one.symbol for one in found] == ["_start", "sized", "", "unsized", "framed", "outer", "nested", "outer"]
    assert found[-1].start == r.address_of("labels", "resumed")


def test_libc_goes_by_the_names_that_users_know():
    libc = r.system_file("-print-file-name=libc.so.6")
    exported = {s.name.split("@")[0]: s.address for s in r.symbols(libc, "-D") if "@@" in s.name}
    names = ["malloc", "free", "calloc", "printf", "fopen", "read", "open", "raise", "strlen"]
    locations, warnings = r.locate(libc, [exported[name] for name in names])
    assert [one.name for one in locations] == [*names[:-1], "strlen [ifunc resolver]"]
    assert not warnings
    assert r.drive("map", libc)[0] == [r.build_id(libc)]


def test_vdso():
    assert "clock_gettime" in {one.symbol for one in r.ranges("[vdso]")}


def test_address_outside_the_code():
    [location], _ = r.locate(r.build(), [1 << 40])
    assert location.name == "program [outside its code]"


@pytest.mark.parametrize("content", [b"", b"#!/bin/sh\n" * 20, b"\x7fELF\2\1\1"])
def test_not_elf(content):
    Path("text").write_bytes(content)
    assert r.drive("map", "text", status=3) == [["text: not an ELF file"]]

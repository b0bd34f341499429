from pathlib import Path

import pytest
import resolving as r


def names_by_symbol(path):
    locations, warnings = r.locate(path, [symbol.address for symbol in r.symbols(path)])
    assert not warnings
    return {one.symbol: one.name for one in locations if one.symbol}


def test_names_from_symbols_alone():
    wanted = {
        "_ZN4grid3dotEPKdi": "grid::dot(double const*, int)",
        "_ZN4grid3dotEPKdi.constprop.0.isra.0": "grid::dot(double const*, int) [clone constprop.0] [clone isra.0]",
        "_ZN4core3fmt5write17h0123456789abcdefE.llvm.42": "core::fmt::write",
        "_Znot_mangled": "_Znot_mangled",
        "parse.part.3": "parse [clone part.3]",
        "parse.lto_priv.0": "parse",
        "orphan.cold": "orphan [clone cold]",
        "sum._omp_fn.1": "sum [OpenMP region 2]",
        "__sparse_MOD_matrix_mult": "sparse::matrix_mult",
        "dgemm_": "dgemm_",
        "runtime.init.0": "runtime.init.0",
        "main.part": "main.part",
        "main.llvm": "main.llvm",
        "main.part.run": "main.part.run",
    }
    Path("names.s").write_text("".join(f".type {s}, @function\n{s}: ret\n.size {s}, 1\n" for s in wanted))
    r.run("gcc", "-shared", "-nostdlib", "names.s", "-o", "names")
    assert names_by_symbol("names") == wanted


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"], ["-gsplit-dwarf"], ["-flto"]])
def test_fortran(flags):
    r.run("gfortran", "-g", "-fopenmp", *flags, r.FIXTURES / "solver.f90", "-o", "solver")
    names = set(names_by_symbol("solver").values())
    with_regions = ["solver", "sparse::dot", "ext", "inner"]
    assert names >= {*with_regions, "cont", "sparse::outer", "sparse::later", "sparse::impl::priv", "main"}
    assert {name for name in names if "[" in name} == {f"{name} [OpenMP region 1]" for name in with_regions}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_openmp_regions(compiler, level):
    # Linked with no OpenMP library, which Clang may lack: nothing runs.
    r.run(compiler, "-g", level, "-fopenmp", "-fPIC", "-c", r.FIXTURES / "regions.cc")
    r.run(compiler, "-shared", "regions.o", "-o", "regions")
    names = list(names_by_symbol("regions").values())
    dot = "grid::dot(double const*, int)"
    parents = [dot, "grid::bump<double>(double*)", "grid::bump<int>(int*)", "plain"]
    wanted = [f"{parent} [OpenMP region 1]" for parent in parents] + [f"{dot} [OpenMP region 2]"]
    assert sorted(name for name in names if "[OpenMP region" in name and "body" not in name) == sorted(wanted)
    assert set(parents) <= set(names)
    assert len(set(names)) == len(names)
    assert not [name for name in names if ".omp" in name]


@pytest.mark.parametrize(
    ("flags", "name"),
    [([], "shapes::geometry::Square::area"), (["-Csymbol-mangling-version=v0"], "<shapes::geometry::Square>::area")],
)
def test_rust(flags, name):
    r.run("rustc", "-g", "-O", *flags, r.FIXTURES / "shapes.rs")
    [area] = [symbol for symbol in r.symbols("shapes") if "6Square4area" in symbol.name]
    [location], warnings = r.locate("shapes", [area.address])
    assert location.name == (name if area.name.startswith("_Z") or flags else "<shapes::geometry::Square>::area")
    assert location.declared == r.mark("shapes.rs", "area")
    assert not warnings

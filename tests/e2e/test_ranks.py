"""The ranks view, on runs that are given their rank as a launcher gives it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from commands import TACHO, run, tacho
from programs import spin_cost


@pytest.fixture(scope="module")
def program(build):
    library = build.program("ranked.c", "-DLIBRARY", "-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libmpi.so")
    library = library.rename(library.with_name("libmpi.so"))
    return build.program("ranked.c", library, f"-Wl,-z,now,-rpath,{library.parent}")


def view_of(program, *ranks, verb="count"):
    for rank in ranks:
        tacho(verb, "-q", "-o", "run.tacho", program, env={**os.environ, "PMI_RANK": str(rank)})
    return json.loads(tacho("report", "--json", "--view", "ranks", *Path().glob("*.tacho")).stdout)


def figures(row):
    return row["min"], row["mean"], row["max"], row["max_rank"]


def test_each_function_has_its_spread(program):
    view = view_of(program, 0, 1, 2)
    work = [spin_cost(5_000_000 * share) for share in (1, 2, 3)]
    assert (view["rows"][0]["name"], figures(view["rows"][0])) == ("spin", (*work, 2))
    (only_in_one,) = (row for row in view["rows"] if row["name"] == "mpi_setup")
    assert figures(only_in_one) == (0, pytest.approx(1 / 3), 1, 1)
    assert (view["rank_count"], view["warnings"]) == (3, [])


def test_c_and_fortran_calls_share_a_row_and_count_once(program):
    calls = {row["name"]: row for row in view_of(program, 0, 1)["mpi_calls"]}
    assert "MPI_Setup" not in calls
    assert 0 < calls["MPI_Barrier"]["min"] - 2 * spin_cost(500_000) < 50
    assert 0 < calls["MPI_Barrier"]["max"] - 2 * spin_cost(1_000_000) < 50
    assert calls["MPI_Barrier"]["max_rank"] == 0


def test_sampled_ranks_and_the_gap_between_them(program):
    view = view_of(program, 0, 2, 60, verb="record")
    assert (view["rows"][0]["name"], view["rows"][0]["max_rank"]) == ("spin", 60)
    assert any(warning.endswith("in no figure: 1, 3-59") for warning in view["warnings"])


def test_a_run_without_ranks_says_how_to_get_them(program):
    tacho("count", "-q", program)
    assert "mpirun -n N" in tacho("report", "--view", "ranks").stdout


@pytest.mark.parametrize("words", [["."], ["run.rank0.tacho", "run.rank1.tacho", "run.rank2.tacho"]])
def test_damaged_and_missing_ranks_are_named(program, monkeypatch, words):
    monkeypatch.setenv("PMI_SIZE", "5")
    view_of(program, 0, 1, 2)
    Path("run.rank1.tacho").write_bytes(b"\0damaged")
    view = json.loads(tacho("report", "--json", "--view", "ranks", *words).stdout)
    damaged, missing = view["warnings"]
    assert "run.rank1.tacho" in damaged
    assert missing.endswith(": 1, 3-4")
    assert figures(view["rows"][0]) == (spin_cost(5_000_000), spin_cost(10_000_000), spin_cost(15_000_000), 2)
    assert "run.rank1.tacho" in tacho("merge", "-o", "sum", *words).stderr


def test_two_runs_in_one_folder_are_not_taken_for_one(program):
    view_of(program, 0)
    Path("run.rank0.tacho").rename("earlier.tacho")
    assert "more than one run" in view_of(program, 0)["warnings"][0]


def mpirun(count, *command):
    """In a network of its own, with only loopback."""
    private = "unshare", "-n" if os.geteuid() == 0 else "-rn"
    if subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("this machine gives no network namespace")
    # MPI keeps memory until exit.
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    script = 'ip link set lo up && exec "$@"'
    return run(*private, "sh", "-c", script, "sh", "mpirun.mpich", "-n", count, *command, env=environment)


@pytest.mark.parametrize("verb", ["count", "record"])
def test_under_a_real_launcher(build, verb):
    program = build.program("barrier.c", compiler="mpicc.mpich")
    assert mpirun(2, TACHO, verb, "-o", "same.tacho", program).stderr.count("More functions") == 1
    view = json.loads(
        tacho("report", "--json", "--view", "ranks", "-e", "Ir" if verb == "count" else "wall", ".").stdout
    )
    (work,) = (row for row in view["rows"] if row["name"] == "spin")
    (barrier,) = (row for row in view["mpi_calls"] if row["name"] == "MPI_Barrier")
    assert (view["rank_count"], work["min"], work["max_rank"], barrier["max_rank"]) == (2, 0, 1, 0)


@pytest.mark.parametrize("processes", [1, 3, 6])
def test_merging_in_a_tree_gives_the_same_profile(program, processes):
    view_of(program, 0, 1, 2, 3)
    Path("run.rank4.tacho").write_bytes(b"\0damaged")
    tacho("merge", "-o", "serial", ".")
    assert "run.rank4.tacho" in mpirun(processes, TACHO.with_name("tacho-merge-mpi"), "-o", "tree", ".").stderr
    for view in "flat", "graph", "threads", "ranks", "usage":
        serial, tree = (tacho("report", "--json", "--view", view, path).stdout for path in ("serial", "tree"))
        assert json.loads(tree) == json.loads(serial), view

"""The ranks view, on runs that are given their rank as a launcher gives it."""

import json
import os
from pathlib import Path

import pytest

from commands import tacho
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

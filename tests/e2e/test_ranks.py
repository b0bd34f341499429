"""The ranks view, on runs that are given their rank as a launcher gives it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from commands import TACHO, run, tacho
from programs import spin_cost


def with_stand_in(build, source):
    library = build.program(source, "-DLIBRARY", "-shared", "-fPIC", "-Wl,-Bsymbolic,-z,now,-soname,libmpi.so")
    library = library.rename(library.with_name("libmpi.so"))
    return build.program(source, library, f"-Wl,-z,now,-rpath,{library.parent}")


@pytest.fixture(scope="module")
def program(build):
    return with_stand_in(build, "ranked.c")


def report(*words):
    return json.loads(tacho("report", "--json", *words).stdout)


def as_rank(rank, size, *words, **options):
    return tacho(*words, env={**os.environ, "PMI_RANK": str(rank), "PMI_SIZE": str(size)}, **options)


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


def test_every_binding_is_named_as_in_c_and_a_callback_counts_once(build):
    calls = {row["name"]: row["max"] for row in view_of(with_stand_in(build, "mpi_names.c"), 0)["mpi_calls"]}
    assert calls.pop("[MPI, call unknown]", 0) < spin_cost(10_000)
    assert sorted(calls) == ["MPI_Bcast", "MPI_Comm_dup", "MPI_Gather", "MPI_Recv", "MPI_Send", "MPI_Win_free"]
    assert all(spin_cost(100_000) < cost < spin_cost(110_000) for cost in calls.values())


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


def test_a_record_and_a_count_are_one_job(program):
    for verb in "record", "count":
        for rank in 0, 1:
            as_rank(rank, 2, verb, "-o", f"{verb}.tacho", program)
    assert not [warning for warning in report(".")["warnings"] if "run," in warning or "ranks" in warning]


def test_files_left_by_a_larger_job_are_named_in_every_view(program):
    for size in 4, 2:
        for rank in range(size):
            as_rank(rank, size, "count", "-o", "run.tacho", program)
    (warning,) = report(".")["warnings"]
    assert "earlier job" in warning
    assert warning.endswith("(the latest had 2 ranks): 2-3")
    assert warning in tacho("merge", "-o", "sum", ".").stderr
    assert report("--view", "ranks", "sum")["warnings"] == [warning]


def test_a_killed_rank_is_named_and_only_rank_0_speaks():
    ran = [
        as_rank(rank, 3, "count", "-o", "run.tacho", "sh", "-c", "kill -TERM $$" if rank else ":", status=status)
        for rank, status in enumerate([0, -15, -15])
    ]
    assert [bool(rank.stderr) for rank in ran] == [True, False, False]
    assert "these ranks were killed by signal 15 (Terminated): 1-2" in report(".")["warnings"]


def test_like_warnings_are_folded(program):
    view_of(program, 0, 1)
    for rank in range(2, 22):
        Path(f"run.rank{rank}.tacho").write_bytes(b"\0damaged")
    warnings = report(".")["warnings"]
    assert len(warnings) == 8
    assert "run.rank9.tacho" in warnings[-1]
    assert warnings[-1].endswith("(and 12 more like it)")


def test_the_newest_file_says_that_it_is_one_rank(program):
    as_rank(3, 4, "count", program)
    assert "is only rank 3" in tacho("report").stderr


def test_a_folder_of_ranks_needs_no_extension(program):
    for rank in 0, 1:
        as_rank(rank, 2, "count", "-o", "run", program)
    assert report("--view", "ranks", ".")["rank_count"] == 2


def test_two_jobs_are_compared_by_their_folders(program):
    for folder, size in ("old", 2), ("new", 3):
        Path(folder).mkdir()
        for rank in range(size):
            as_rank(rank, size, "count", "-o", f"{folder}/run.tacho", program)
        tacho("merge", "-o", f"{folder}.tacho", folder)
    of_folders, of_sums = (tacho("diff", "--csv", f"old{end}", f"new{end}").stdout for end in ("", ".tacho"))
    assert "spin" in of_folders
    assert of_folders == of_sums


def test_a_folder_as_the_output_is_refused_as_without_mpi(program):
    Path("profiles").mkdir()
    assert "Is a directory" in as_rank(1, 2, "count", "-o", "profiles/", program, status=125).stderr


SRUN = "SLURM_STEP_ID=0 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=5"


@pytest.mark.parametrize(
    ("variables", "rank", "missing"),
    [
        ("OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 PMIX_RANK=1", 1, "0, 2"),
        ("PMI_ID=1", 1, "0"),
        ("PMIX_RANK=3", 3, "0-2"),
        (SRUN, 2, "0-1, 3-4"),
        (f"{SRUN} PMIX_RANK=2", 2, "0-1, 3-4"),
        (f"{SRUN} PMIX_RANK=1", 1, "0"),
        (f"{SRUN} PMI_RANK=1 PMI_SIZE=3", 1, "0, 2"),
        ("PMI_RANK=0 PMI_SIZE=1 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2", 1, "0"),
        ("SLURM_PROCID=0 SLURM_NTASKS=4", None, None),
        ("SLURM_PROCID=0 SLURM_STEP_ID=4294967290", None, None),
        ("PMI_RANK= PMIX_RANK=none", None, None),
    ],
)
def test_each_launcher_is_known_by_its_variables(program, variables, rank, missing):
    run("env", *variables.split(), TACHO, "count", "-o", "run.tacho", program)
    (path,) = Path().glob("*.tacho")
    assert path.name == ("run.tacho" if rank is None else f"run.rank{rank}.tacho")
    (warning,) = report("--view", "ranks", path)["warnings"]
    assert warning.endswith(f"no figure: {missing}" if missing else "name all its files")


def mpirun(count, *command, status=0):
    """In a network of its own, with only loopback."""
    private = "unshare", "-n" if os.geteuid() == 0 else "-rn"
    if subprocess.run([*private, "true"], check=False).returncode:
        pytest.skip("this machine gives no network namespace")
    # MPI keeps memory until exit.
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    launch = "sh", "-c", 'ip link set lo up && exec "$@"', "sh", "mpirun.mpich", "-n", count
    return run(*private, *launch, *command, env=environment, status=status)


@pytest.mark.parametrize("binding", ["HEADER", "MODULE", "F08"])
def test_fortran_is_counted_by_the_call_that_it_made(build, binding):
    mpirun(2, TACHO, "count", "-q", build.compile("bindings.F90", f"-D{binding}", compiler="mpif90.mpich"))
    calls = {row["name"]: row["mean"] * 2 for row in report("--view", "ranks", ".")["mpi_calls"]}
    calls.pop("[MPI, call unknown]", None)
    assert sorted(calls) == ["MPI_Allreduce", "MPI_Barrier", "MPI_Comm_rank", "MPI_Finalize", "MPI_Init"]
    (entry,) = (row for row in report(".")["rows"] if row["name"].lstrip("p").startswith("mpi_allreduce_"))
    assert (entry["calls"], entry["inclusive"]["Ir"]) == (2, calls["MPI_Allreduce"])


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


@pytest.mark.parametrize("processes", [1, 2, 3, 6])
def test_merging_in_a_tree_gives_the_same_profile(program, processes):
    view_of(program, 0, 1, 2, 3)
    Path("run.rank4.tacho").write_bytes(b"\0damaged")
    tacho("merge", "-o", "serial", ".")
    assert "run.rank4.tacho" in mpirun(processes, TACHO.with_name("tacho-merge-mpi"), "-o", "tree", ".").stderr
    for view in "flat", "graph", "threads", "ranks", "usage":
        serial, tree = (tacho("report", "--json", "--view", view, path).stdout for path in ("serial", "tree"))
        assert json.loads(tree) == json.loads(serial), view


@pytest.mark.parametrize("words", [["-o", "sum", "absent", "absent"], ["-o", "absent/sum", "."]])
def test_a_failed_tree_says_why_once_and_leaves_no_file(program, words):
    view_of(program, 0, 1)
    before = set(Path().iterdir())
    assert mpirun(3, TACHO.with_name("tacho-merge-mpi"), *words, status=1).stderr.count("absent") == 1
    assert set(Path().iterdir()) == before

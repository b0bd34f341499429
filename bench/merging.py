"""`tacho merge` on the files of a large parallel run."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measure import peak_bytes, timed_run
from suite import Workload
from table import Table, figure

RANK_COUNTS = (128, 256, 512, 1024)
QUICK_RANKS = 256
REPEATS = 3
# A short run, sampled often, leaves as many samples as a longer one would.
COLLECTORS = {"record": ("record", "-F", "10000"), "count": ("count",)}
TABLE = Table(("ranks", "input MB", "seconds", "ms a rank", "peak MB"))


def collect_rank(tacho: Path, folder: Path, workload: Workload, verb: str, rank: int) -> str:
    """Each rank has a grid and a number of steps of its own."""
    size = (str(100 + rank % 64), str(150 + rank // 64 * 10))
    collect = (str(tacho), *COLLECTORS[verb], "-q", "-o", f"{verb}-ranks/run.tacho", "--", workload.command[0], *size)
    subprocess.run(collect, cwd=folder, env=os.environ | {"PMI_RANK": str(rank)}, stdout=subprocess.DEVNULL, check=True)
    return f"{verb}-ranks/run.rank{rank}.tacho"


def collect_ranks(tacho: Path, folder: Path, workload: Workload, verb: str, count: int) -> list[str]:
    (folder / f"{verb}-ranks").mkdir(exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(partial(collect_rank, tacho, folder, workload, verb), range(count)))


def print_merge_rows(tacho: Path, folder: Path, verb: str, files: list[str]) -> None:
    for count in (count for count in RANK_COUNTS if count <= len(files)):
        merge = (str(tacho), "merge", "-o", "sum.tacho", *files[:count])
        seconds = min(timed_run(merge, folder).seconds for _ in range(REPEATS))
        size = sum((folder / name).stat().st_size for name in files[:count])
        figures = (size / 1e6, 0), (seconds, 2), (1e3 * seconds / count, 2), (peak_bytes(merge, folder) / 1e6, 0)
        TABLE.print_row(verb, str(count), *(figure(value, decimals) for value, decimals in figures))


def print_merge_table(tacho: Path, folder: Path, workload: Workload, quick: bool) -> None:
    print(f"\ntacho merge, best of {REPEATS}; each rank is a run of {workload.name} with its own problem size")
    TABLE.print_headings()
    for verb in COLLECTORS:
        files = collect_ranks(tacho, folder, workload, verb, QUICK_RANKS if quick else max(RANK_COUNTS))
        print_merge_rows(tacho, folder, verb, files)
        shutil.rmtree(folder / f"{verb}-ranks")

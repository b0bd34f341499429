"""`tacho merge` on the files of a large parallel run."""

import os
import shutil
import subprocess
from pathlib import Path

from measure import peak_bytes, timed_run
from suite import Workload
from table import Table, figure

RANK_COUNTS = (256, 1024)
TABLE = Table(("ranks", "input MB", "seconds", "peak MB"))


def print_merge_table(tacho: Path, folder: Path, workload: Workload) -> None:
    print(f"\ntacho merge, on copies of one rank's profile of {workload.name}")
    TABLE.print_headings()
    for verb in "record", "count":
        collect = (str(tacho), verb, "-q", "-o", "one%r.tacho", "--", *workload.command)
        subprocess.run(collect, cwd=folder, env=os.environ | {"PMI_RANK": "0"}, stdout=subprocess.DEVNULL, check=True)
        one, copies = folder / "one0.tacho", folder / "ranks"
        for count in RANK_COUNTS:
            copies.mkdir(exist_ok=True)
            for rank in range(count):
                shutil.copy(one, copies / f"run.rank{rank}.tacho")
            merge = (str(tacho), "merge", "-o", "sum.tacho", "ranks")
            seconds, peak = timed_run(merge, folder).seconds, peak_bytes(merge, folder)
            size = count * one.stat().st_size
            TABLE.print_row(verb, str(count), figure(size / 1e6, 0), figure(seconds, 2), figure(peak / 1e6, 0))
            shutil.rmtree(copies)

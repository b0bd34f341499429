"""Runs tacho's collectors on a threaded, forking, signalling program, under a seeded fault in each round."""

import argparse
import contextlib
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from faults import FAULTS, STEPS, Conditions
from job import Job, RoundFailedError, RoundSkippedError, require
from verdict import PROFILE, Verdict

# Their number has no factor in common with that of the faults, so that consecutive seeds go through every pair.
COLLECTORS = (
    "record",
    "count",
    "record --sampler ptrace",
    "count --cache",
    "record --calls",
    "count --branch --jumps --syscalls",
    "record --calls --sampler ptrace",
)
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
SUBJECT = Path(__file__).resolve().parents[1] / "programs" / "restless.c"


def open_folder(path: Path) -> Path:
    path.mkdir()
    path.chmod(0o777)
    return path


def play(stage: Path, seed: int, collector: str, conditions: Conditions) -> str:
    prefix = [*conditions.as_user, *conditions.limits]
    program = [str(stage / "restless"), str(seed), str(STEPS)]
    tacho = stage / "tacho"

    def start(name: str, *command: str) -> Job:
        job = Job([*prefix, *command], conditions.folder / name, conditions.scratch_folder)
        return conditions.cleanup.enter_context(job)

    if conditions.limits and start("version", str(tacho), "--version").finish():
        raise RoundSkippedError("this build of tacho cannot be loaded under the limit")
    native = start("native", *program)
    if native.finish():
        require(conditions.limits, f"the program fails natively: {native.messages()}")
        raise RoundSkippedError("the program itself cannot run under the limit")
    job = start("tacho", str(tacho), *collector.split(), "-q", "-o", str(conditions.output_folder / PROFILE), *program)
    try:
        if conditions.interference:
            conditions.interference(job)
        return Verdict(tacho, collector, conditions, native.lines()[1:], job, job.finish()).reach()
    except RoundFailedError as failure:
        raise RoundFailedError(f"{failure}\n{job.messages()}".rstrip()) from None


def run_round(stage: Path, seed: int) -> str:
    random = Random(seed)
    # Root is exempt from some limits, and is not the usual user.
    as_user = AS_NOBODY if random.random() < 0.8 and os.geteuid() == 0 else []
    collector = COLLECTORS[seed % len(COLLECTORS)]
    with contextlib.ExitStack() as cleanup:
        folder = open_folder(stage / str(seed))
        cleanup.callback(shutil.rmtree, folder)
        conditions = Conditions(
            random, cleanup, folder, as_user, open_folder(folder / "output"), open_folder(folder / "scratch")
        )
        details = ""
        try:
            FAULTS[seed % len(FAULTS)](conditions)
            outcome = play(stage, seed, collector, conditions)
        except RoundSkippedError as reason:
            outcome = f"skipped: {reason}"
        except (RoundFailedError, subprocess.TimeoutExpired) as failure:
            outcome, details = "FAILED", f": {failure}\n    To repeat it: make soak SOAK_SEED={seed} SOAK_ROUNDS=1"
    print(f"{seed}: {collector}; {conditions.description}: {outcome}{details}", flush=True)
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tacho", type=Path, default=Path("build/tacho"), help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=200, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="that of the first round; the others follow it")
    options = parser.parse_args()
    if options.rounds < 1 or options.seed < 0:
        parser.error("--rounds must be 1 or more, and --seed 0 or more")

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.umask(0o022)
    # In a background job or under nohup these are ignored, and the program would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="tacho-soak-", dir="/tmp") as name:
        stage = Path(name)
        stage.chmod(0o755)
        shutil.copy(options.tacho, stage / "tacho")
        shutil.copy(options.tacho.with_name("tacho-engine"), stage)
        subprocess.run(["gcc", "-g", "-O2", "-D_GNU_SOURCE", "-pthread", SUBJECT, "-o", stage / "restless"], check=True)
        outcomes = Counter(run_round(stage, options.seed + index) for index in range(options.rounds))
    print()
    for outcome, count in outcomes.most_common():
        print(f"{count:5} {outcome}")
    return 1 if outcomes["FAILED"] else 0


if __name__ == "__main__":
    sys.exit(main())

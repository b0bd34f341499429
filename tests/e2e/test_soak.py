"""A round of the soak for each of its faults."""

import sys

import pytest

from commands import PROJECT, TACHO, started

FAULTS = 11


@pytest.mark.parametrize("number", range(FAULTS))
def test_round(number):
    soak = PROJECT / "tests" / "soak" / "soak.py"
    # It has deadlines of its own, and says more when they pass.
    with started(sys.executable, soak, "--tacho", TACHO, "--seed", number, "--rounds", 1) as job:
        stdout, stderr = job.communicate()
    assert job.returncode == 0, stdout + stderr
    if "skipped" in stdout:
        pytest.skip(stdout.splitlines()[0])

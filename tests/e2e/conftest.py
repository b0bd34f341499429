import functools
import os
import resource
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("commands", "imports", "profiles", "recorders", "recordings", "stepping")

from commands import TACHO  # noqa: E402
from programs import Builder  # noqa: E402
from recorders import Recorder, Stage  # noqa: E402
from stepping import Trace  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=25, help="how many random programs to try")
    parser.addoption("--all-programs", action="store_true", default=False, help="try every installed program")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))
    if "slow_seed" in metafunc.fixturenames:
        metafunc.parametrize("slow_seed", range(metafunc.config.getoption("seeds") // 2))


def pytest_sessionstart():
    if not TACHO.is_file():
        raise pytest.UsageError(f"{TACHO} is not built: run make, or set TACHO")
    # Some programs crash on purpose.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
    monkeypatch.delenv("LD_BIND_NOW", raising=False)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("programs"))


@pytest.fixture(scope="session")
def step(build):
    """Single-steps a command and returns its Trace."""
    return functools.partial(Trace, build.compile("stepper.c"))


@pytest.fixture(scope="session")
def stage():
    """pytest's own folders are closed to other users."""
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="tacho-tests-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Stage(Path(folder))
    os.umask(mask)


@pytest.fixture
def recorder(request, stage, monkeypatch, _in_empty_folder):
    """Works in an empty folder that any user may write to. recorders.in_modes chooses the modes."""
    folder = tempfile.mkdtemp(dir=stage.folder)
    os.chmod(folder, 0o1777)
    monkeypatch.chdir(folder)
    return Recorder(stage, getattr(request, "param", "as-is"))

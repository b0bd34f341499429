import functools
import resource

import pytest

pytest.register_assert_rewrite("commands", "profiles", "stepping")

from commands import TACHO  # noqa: E402
from programs import Builder  # noqa: E402
from stepping import Trace  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=25, help="how many random programs to try")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))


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

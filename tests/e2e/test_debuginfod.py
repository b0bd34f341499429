"""Debug info, binaries and sources from servers that these tests start on the loopback address."""

import os
import select
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from annotations import annotate, build_copy, counted, line_of, source_rows
from commands import TACHO, TIMEOUT_SECONDS, run, started, tacho
from profiles import Profile


@pytest.fixture(autouse=True)
def _private_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def listener():
    """Takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def url_of(server):
    return f"http://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def stripped():
    """A stripped program, whose whole build is in the folder `served`."""
    program, source = build_copy(folder="served")
    run("strip", program, "-o", "annotated")
    return Path("annotated").absolute(), source


@pytest.fixture
def server(stripped, build, monkeypatch):
    if not shutil.which("debuginfod"):
        pytest.skip("debuginfod is not installed")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        url, port = url_of(spare), spare.getsockname()[1]
    environment = os.environ | {"LD_PRELOAD": str(build.compile("loopback_only.c", "-shared", "-fPIC"))}
    command = ["debuginfod", "-F", "-d", "index.sqlite", "-p", str(port), "-t0", "-g0", "-c1", "served"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            probe = ["debuginfod-find", "source", "served/annotated", stripped[1]]
            probing = os.environ | {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(Path("probe").absolute())}
            while subprocess.run(probe, env=probing, capture_output=True, check=False).returncode:
                assert process.poll() is None
                assert time.monotonic() < deadline
                shutil.rmtree("probe", ignore_errors=True)
                time.sleep(0.05)
            monkeypatch.setenv("DEBUGINFOD_URLS", url)
            yield process
        finally:
            process.kill()


@pytest.mark.usefixtures("server")
def test_count_and_record_fetch_debug_info(stripped):
    profile = Profile(counted(stripped[0]))
    assert (profile.calls("work"), profile.row("work")["file"], profile.warnings) == (7, str(stripped[1]), [])
    shutil.rmtree("cache")
    tacho("record", "-q", "-o", "run.tacho", stripped[0], 5_000_000)
    assert source_rows("run.tacho")[line_of("CALL")].calls["work"].percent > 50


@pytest.mark.usefixtures("server")
def test_annotate_fetches_binary_and_source(stripped):
    program, source = stripped
    path = counted(program)
    program.unlink()
    assert "<strlen@plt>" in annotate(path, "--asm", "--function", "main")

    # The server shares this disk, so the source is in the cache before it leaves the disk.
    run("debuginfod-find", "source", "served/annotated", source)
    source.unlink()
    row = source_rows(path)[line_of("NEVER")]
    assert (row.runs, row.text.strip()) == (0, "abort(); /* NEVER */")


def test_nothing_is_contacted_without_the_variable(stripped, listener, monkeypatch):
    # A request for any server at all would come to the proxy.
    monkeypatch.setenv("all_proxy", url_of(listener))
    monkeypatch.setenv("LD_DEBUG", "files")
    monkeypatch.setenv("LD_DEBUG_OUTPUT", str(Path("loaded").absolute()))

    def libraries_loaded():
        return "".join(path.read_text() for path in Path().glob("loaded.*"))

    tacho("record", "-q", "-o", "sampled.tacho", stripped[0])
    path = counted(stripped[0])
    stripped[0].unlink()
    annotate(path, "--asm", "--function", "annotated+*", status=1)
    annotate(path)
    assert not select.select([listener], [], [], 0)[0]
    assert not Path("cache").exists()
    assert "libdw" in libraries_loaded()
    assert "libdebuginfod" not in libraries_loaded()


@pytest.mark.parametrize("collector", ["count", "record"])
def test_a_silent_server_does_not_hold_the_program_up(collector, stripped, listener, monkeypatch):
    monkeypatch.setenv("DEBUGINFOD_URLS", url_of(listener))
    with started(TACHO, collector, "-q", "-o", "run.tacho", "sh", "-c", f"{stripped[0]} 3000000; echo done") as child:
        assert child.stdout.readline() == "done\n"
        assert select.select([listener], [], [], TIMEOUT_SECONDS)[0]
        assert child.poll() is None
        listener.close()
        _, stderr = child.communicate(timeout=TIMEOUT_SECONDS)
    assert child.returncode == 0
    assert "some debug info could not be fetched" in stderr
    assert "timed out" not in stderr
    assert "annotated+0x" in tacho("report", "run.tacho").stdout

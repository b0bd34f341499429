"""The installed tree, the packages, the source tarball and the set-up."""

import os
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import pytest

from commands import PROJECT, TACHO, TIMEOUT_SECONDS, run, started, write_executable
from profiles import Profile

BUILD = TACHO.parent
needs_build = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(), reason="TACHO is not in a build folder")


def folder_of_programs(*names):
    """A PATH with nothing else on it."""
    Path("bin").mkdir()
    for name in names:
        Path("bin", name).symlink_to(shutil.which(name))
    return str(Path("bin").absolute())


def check_installation(prefix, program):
    os.symlink(prefix / "bin/tacho", "link")
    run("./link", "count", "-o", "run.tacho", program, "by_spawn")
    assert Profile(Path("run.tacho")).calls("spin") == 2
    assert "tacho" in run(prefix / "libexec/tacho/drop-ins/gprof", "--version").stdout
    assert set(os.listdir(prefix / "bin")) <= {"tacho", "tacho-merge-mpi"}
    for name in os.listdir(prefix / "bin"):
        assert "SYNOPSIS" in run("man", "-M", prefix / "share/man", name).stdout
    assert "--sampler" in run("man", "-M", prefix / "share/man", "tacho-record").stdout

    licences = prefix / "share/doc/tacho/licences"
    notices = (licences / "NOTICES.txt").read_text()
    for name in re.findall(r"[\w.-]+\.txt|LICENSE", notices):
        assert (licences / name).stat().st_size > 1000
    dynamic = run("readelf", "--dynamic", prefix / "bin/tacho").stdout
    linked = set(re.findall(r"NEEDED.*\[lib(.+?)\.so", dynamic)) - {"c", "m", "z", "dl", "pthread", "asan", "ubsan"}
    assert "Zydis" in linked
    assert [name for name in linked if name.lower() not in notices.lower()] == []
    run("./link", "view", "-o", "page.html", "run.tacho")
    in_page = re.findall(r"/\*! (\S+ [\d.]+\n.*?)\*/", Path("page.html").read_text(), re.S)
    assert len(in_page) >= 5
    for notice in in_page:
        assert notice in (licences / "viewer-libraries.txt").read_text()


@needs_build
def test_an_installation_can_be_moved(build, tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    os.rename("first", "second place")
    check_installation(tmp_path / "second place", build.program("processes.c"))


def pack(kind):
    # With Makefiles as its generator, CPack would run the build again first.
    flags = "-G", kind, "-B", os.getcwd(), "-D", "CPACK_CMAKE_GENERATOR=Ninja"
    with started("cpack", "--config", BUILD / "CPackConfig.cmake", *flags) as cpack:
        messages = cpack.communicate(timeout=5 * TIMEOUT_SECONDS)
    assert cpack.returncode == 0, messages
    (package,) = Path().glob(f"*.{kind.lower()}")
    return package


@needs_build
@pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="needs Debian's tools")
def test_the_deb_works_and_depends_on_its_libraries_but_not_on_mpi(build, tmp_path):
    package = pack("DEB")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert [name for name in ("libzydis", "libdw1", "libprotobuf-c1", "libc6") if name not in depends] == []
    assert "mpi" not in depends
    run("dpkg-deb", "--extract", package, "root")
    assert os.listdir("root/usr/bin") == ["tacho"]
    assert Path("root/usr/share/zsh/vendor-completions/_tacho").is_file()
    check_installation(tmp_path / "root/usr", build.program("processes.c"))


@needs_build
def test_the_rpm_depends_on_its_libraries_and_owns_only_its_own_folders():
    package = pack("RPM")
    requires = run("rpm", "--query", "--requires", "--package", package).stdout
    assert "libZydis.so" in requires
    assert "mpi" not in requires
    paths = run("rpm", "--query", "--list", "--package", package).stdout.split()
    assert {"/usr/bin/tacho", "/usr/libexec/tacho/tacho-engine", "/usr/share/man/man1/tacho.1.gz"} < set(paths)
    assert [path for path in paths if "tacho" not in path] == []


@needs_build
def test_the_tarballs_viewer_needs_no_node_until_it_is_changed():
    Path("build/src/page").mkdir(parents=True)
    for name in "tacho", "src/page/bundle":
        Path("build", name).symlink_to(BUILD / name)
    # Whoever runs the tests need not own the clone.
    Path("gitconfig").write_text("[safe]\ndirectory = *\n")
    run(
        PROJECT / "scripts/source-tarball",
        "build",
        env=os.environ | {"GIT_CONFIG_GLOBAL": os.path.abspath("gitconfig")},
    )
    (tarball,) = Path("build").glob("tacho-*.tar.gz")
    with tarfile.open(tarball) as archive:
        assert not [name for name in archive.getnames() if re.search(r"/(node_modules|\.git|build)/", name)]
    run("tar", "--extract", "--strip-components=1", "--file", tarball)

    path = folder_of_programs("realpath", "mkdir", "rm", "touch", "cmp", "cp", "find", "sort", "sha256sum")
    assert run("scripts/bundle-viewer", "viewer", "bundle", env={"PATH": path}).stderr == ""
    for name in "viewer.js", "viewer.css", "viewer-libraries.txt":
        assert Path("bundle", name).read_text() == (BUILD / "src/page/bundle" / name).read_text() != ""
    Path("viewer/src/new.ts").touch()
    assert "Node 18" in run("scripts/bundle-viewer", "viewer", "bundle", env={"PATH": path}).stderr


def set_up_with_dnf(*jobs, installed, unavailable=""):
    """Stands in for rpm and dnf, with a file as their database. Returns what was asked of dnf, and the messages."""
    path = folder_of_programs("grep", "cat", "dirname")
    Path("database").write_text("".join(f"{name}\n" for name in installed))
    Path("asked").touch()
    write_executable("bin/rpm", '#!/bin/sh\n[ "$1" = --quiet ] || cat database\n')
    write_executable("bin/sudo", '#!/bin/sh\n[ "$1" = --non-interactive ] || exec "$@"\n')
    write_executable("bin/dnf", f'#!/bin/sh\nprintf "%s\\n" "$@" >asked\ngrep -vxF "{unavailable}" asked >>database\n')
    result = run(PROJECT / "scripts/install-packages", *jobs, env={"PATH": path})
    return Path("asked").read_text().split(), result.stderr


def test_dnf_is_asked_once_for_each_missing_package_by_its_own_name():
    asked, messages = set_up_with_dnf("build", "demo", "test", "package", "bench", "fuzz", "lint", installed=["cmake"])
    assert asked[0] == "install"
    assert {"zydis-devel", "binutils-devel", "gcc-gfortran", "rpm-build", "npm", "rust"} < set(asked)
    assert "cmake" not in asked
    assert len(asked) == len(set(asked))
    assert not [name for name in asked if name.endswith("-dev")]
    assert messages == ""


def test_dnf_is_left_alone_when_nothing_is_missing():
    assert set_up_with_dnf("demo", installed=["gcc-gfortran"]) == ([], "")


def test_a_package_that_dnf_lacks_is_named():
    _, messages = set_up_with_dnf("build", installed=["gcc"], unavailable="zydis-devel")
    assert "did not find: zydis-devel\n" in messages
    assert "EPEL" in messages


def test_a_user_who_is_no_administrator_is_asked_for_no_password(stage):
    folder = Path(tempfile.mkdtemp(dir=stage.folder))
    folder.chmod(0o755)
    os.chdir(folder)
    path = folder_of_programs("grep", "dirname", "sed", "tr")
    write_executable("bin/dpkg-query", "#!/bin/sh\n")
    write_executable("bin/id", "#!/bin/sh\necho users physics\n")
    write_executable("bin/sudo", '#!/bin/sh\n[ "$1" = --non-interactive ] || echo Password:\nexit 1\n')
    script = shutil.copy(PROJECT / "scripts/install-packages", folder)
    result = run(script, "demo", env={"PATH": path}, status=1, user=65534 if os.geteuid() == 0 else None)
    assert "Password" not in result.stdout
    assert result.stderr.endswith("    apt install gfortran\n")

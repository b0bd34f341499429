"""Ordinary programs print the same under each collector as they do natively. --all-programs tries the whole table."""

import os
import shutil
from pathlib import Path

import pytest

from commands import TACHO, run
from profiles import Profile
from programs import SOURCES
from recordings import Recording, about

COLLECTORS = "count", "record", "record --sampler ptrace"
SLOW_COLLECTORS = "count --cache --branch", "record --calls"
NUMBERS = "seq 30000 >in; "


def round_trip(pack, unpack):
    return f"{NUMBERS}{pack} <in >packed; cksum packed; {unpack} <packed | cmp - in"


def compiled(compiler, source, flags=""):
    return f'{compiler} -O1 {flags} "$SOURCES/{source}" -o out; cksum out'


# Each is named for the command that it needs.
QUICK = {
    "gcc": compiled("gcc", "refuse.c"),
    "perl": """perl -e '$SIG{USR1} = sub { print "signal\\n" }; kill USR1 => $$; print `echo child`;
        if (!fork) { exit 3 } wait; $h{$_ % 7} += $_ for 1..9999; print "$? @h{0..6}\\n"'""",
    "xz": round_trip("xz -1 -T3 --block-size=40000", "xz -d -T3"),
    "git": f"""{NUMBERS}git init -q -b main; git add in; git commit -qm one; sed -i 5d in; git commit -qam two
        git repack -qad; git log --stat; git fsck; git grep -c 77""",
}
OTHERS = {
    "g++": "echo '#include <map>\nint main() { std::map<int, int> m; return m[1]; }' | g++ -O1 -xc++ -; cksum a.out",
    "gfortran": compiled("gfortran", "large_frames.f90"),
    "clang": compiled("clang", "refuse.c"),
    "ld.lld": compiled("gcc", "refuse.c", "-fuse-ld=lld -static"),
    "ld.gold": compiled("gcc", "refuse.c", "-fuse-ld=gold -flto"),
    "mold": compiled("gcc", "refuse.c", "-fuse-ld=mold -Wl,--no-fork"),
    "rustc": 'rustc -O "$SOURCES/panics.rs"; cksum panics',
    "go": """echo 'package p; func F(n int) (s int) { for i := 0; i < n; i++ { s += i }; return }' >p.go
        go tool compile -p p p.go; cksum p.o; gofmt p.go""",
    "javac": """echo 'class A { public static void main(String[] a) {
        System.out.println(java.util.stream.LongStream.range(0, 9000000).parallel().sum());
        try { a = null; a[0] = ""; } catch (NullPointerException e) { System.out.println("null"); } } }' >A.java
        javac A.java; cksum A.class; java A""",
    "make": "printf 'all: a b c\\n\\t@cat $^\\na b c:\\n\\t@echo $@ >$@\\n' >Makefile; make -j3",
    "cmake": "echo 'project(p NONE)\nadd_custom_target(t ALL echo made)' >CMakeLists.txt; cmake -Wno-dev . >log; make",
    "python3": """python3 -c 'import concurrent.futures as f, hashlib, subprocess
for pool in f.ThreadPoolExecutor, f.ProcessPoolExecutor:
    with pool(3) as workers: print(sum(workers.map(abs, range(200))))
print(hashlib.sha256(subprocess.check_output(["seq", "999"])).hexdigest())'""",
    "pypy3": "pypy3 -c 'print(sum(i * i % 7 for i in range(3000000)))'",
    "ruby": """ruby -e 'p (1..4).map { |n| Thread.new { (1..90000).sum { |i| i % n } } }.map(&:value)
        p Fiber.new { Fiber.yield 5 }.resume, `echo child`; def f = f; begin f; rescue SystemStackError; p 1 end'""",
    "node": """node -e 'let s = 0; for (let i = 0; i < 3e7; i++) s = (s + i) % 9973; console.log(s);
        new (require("worker_threads").Worker)("console.log(require(`child_process`).execSync(`echo`))", {eval: true})
        '""",
    "php": "php -r 'for ($i = $s = 0; $i < 99999; $i++) $s += preg_match(\"/7.3/\", md5($i)); echo $s, `echo a`;'",
    "lua5.4": "lua5.4 -e 'for n in coroutine.wrap(function() coroutine.yield(1) end) do print(n, pcall(error)) end'",
    "luajit": "luajit -e 'local s = 0; for i = 1, 1e7 do s = s + i % 7 end; print(s, pcall(error, 1))'",
    "guile": "guile -c '(display (call/cc (lambda (k) (k (apply + (iota 900000))))))'",
    "sbcl": """sbcl --noinform --non-interactive --eval '(print (sb-thread:join-thread (sb-thread:make-thread
        (lambda () (dotimes (i 30) (make-list 300000)) (gc) (ignore-errors (/ 1.0 (read-from-string "0")))) )))'""",
    "tclsh": "echo 'after 10 {set x [exec echo 5]}; vwait x; puts [expr {$x ** 99}]' | tclsh",
    "bash": "bash -c 'trap \"echo got\" USR1; kill -USR1 $$; cat <(echo a); coproc cat; kill $!; wait $!; echo $?'",
    "zsh": "zsh -c 'print ${(o)$(seq 20)}; (exit 3) & wait $!; print $?'",
    "busybox": f"{NUMBERS}busybox sh -c 'sort -r in | gzip | gunzip | awk \"{{ s += \\$1 }} END {{ print s }}\"'",
    "sqlite3": """sqlite3 db 'pragma journal_mode = wal; create table t as select value v
        from generate_series(1, 50000);
        create index i on t(v % 9); select v % 9, sum(v) from t group by 1'""",
    "jq": "seq 9999 | jq -s 'group_by(. % 3) | map(add)'",
    "bc": "echo 'scale = 300; 4 * a(1)' | bc -l",
    "openssl": f"{NUMBERS}openssl enc -aes-128-ctr -K {'1' * 32} -iv {'2' * 32} <in | openssl dgst -sha512",
    "sort": "seq 300000 | sort --parallel=3 -r -S 2M -T . | cksum",
    "dot": "echo 'digraph { a -> b -> c -> a }' | dot -Tsvg",
    "gzip": round_trip("gzip -n", "gzip -d"),
    "pigz": round_trip("pigz -n -p 3 -b 32", "pigz -d"),
    "bzip2": round_trip("bzip2", "bzip2 -d"),
    "zstd": round_trip("zstd -T3 -9", "zstd -d"),
    "lz4": round_trip("lz4", "lz4 -d"),
    "brotli": round_trip("brotli -q 6", "brotli -d"),
    "7z": round_trip("7z a -txz -mmt3 -si -so none", "7z x -txz -si -so"),
    "tar": f"{NUMBERS}tar --mtime=@0 -czf in.tgz in; tar -tvf in.tgz",
    "ed": f"{NUMBERS}printf 'g/7/d\\nw\\nq\\n' | ed in; cksum in",
    "vim": f"{NUMBERS}vim -es -u NONE -i NONE -c '%s/7/x/g' -c '%!sort' -c wq in; cksum in",
    "nano": """(until grep -qs Exit screen; do sleep 0.1; done; printf 'typed\\023\\030'; until [ -e in ]; do sleep 0.1
        done) | TERM=xterm script -qefc 'nano -I in' screen >/dev/null; cat in""",
    "emacs": f"""{NUMBERS}emacs -Q --batch in --eval '(progn (flush-lines "7") (garbage-collect)
        (call-process "echo" nil t) (princ (md5 (current-buffer))))'""",
}
GIT = {"NAME": "tacho", "EMAIL": "tacho@localhost", "DATE": "2020-01-01T00:00Z"}


def pytest_generate_tests(metafunc):
    is_thorough = metafunc.config.getoption("all_programs")
    metafunc.parametrize("name", QUICK | OTHERS if is_thorough else QUICK)
    metafunc.parametrize("collector", COLLECTORS + SLOW_COLLECTORS if is_thorough else COLLECTORS)


def outputs(name, *prefix):
    """In the same empty folder each time, since some programs write its name."""
    os.mkdir("work")
    environment = os.environ | {f"GIT_{who}_{key}": GIT[key] for who in ("AUTHOR", "COMMITTER") for key in GIT}
    environment |= {"SOURCES": str(SOURCES), "GIT_CONFIG_GLOBAL": os.devnull}
    process = run(*prefix, "sh", "-ec", (QUICK | OTHERS)[name], cwd="work", env=environment)
    shutil.rmtree("work")
    return process.stdout, [line for line in process.stderr.splitlines() if not line.startswith("tacho: warning: ")]


def test_output_is_native(name, collector, monkeypatch):
    # Simulating a large compiler takes minutes on a busy machine.
    monkeypatch.setattr("commands.TIMEOUT_SECONDS", 300)
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    path = Path("run.tacho").absolute()
    native = outputs(name)
    assert native[0]
    assert outputs(name, TACHO, *collector.split(), "-q", "-o", path) == native
    if collector.startswith("count"):
        profile = Profile(path)
        assert profile.total > 100_000
        assert not [warning for warning in profile.warnings if "not counted" in warning or "fault" in warning]
    else:
        recording = Recording(path)
        assert recording.total_cpu == about(recording.usage["user time"] + recording.usage["system time"])

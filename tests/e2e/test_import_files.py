"""Files as they travel, whatever their format, and seeded properties of reading."""

import gzip
import random
from collections import Counter

import pytest

from commands import PROJECT, TACHO, run, tacho
from imports import Report, read, refusal, write

SAMPLES = [PROJECT / "tests/fuzz/seeds" / name / "features" for name in ("callgrind", "folded", "perf_script")]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parent.name)
def test_other_spellings_of_a_file(sample):
    text = sample.read_bytes()
    expected = read(text).rows
    assert expected
    assert read(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")).rows == expected
    assert read(b"\n\n" + text.replace(b"\n", b" \n\n")).rows == expected
    assert read(gzip.compress(text[:50]) + gzip.compress(text[50:])).rows == expected


@pytest.mark.parametrize("sample", [SAMPLES[0], PROJECT / "tests/unit/golden/format-1.tacho"], ids=["text", "tacho"])
@pytest.mark.parametrize("pipe", ['cat "$1" | "$0" report --json -', '"$0" report --json <(gzip -c "$1")'])
def test_pipes(sample, pipe):
    piped = run("bash", "-c", pipe, TACHO, sample).stdout
    assert piped.partition('"rows"')[2] == tacho("report", "--json", sample).stdout.partition('"rows"')[2] != ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\n# nothing\n", "is empty"),
        (b"Dear colleague,\n", "is not a profile"),
        (b"\x7fELF\2\1\1\0\0\0\n", "is not a profile"),
        (b"PERFILE2h\0\0\0", "perf script -i input"),
        ("a;b 1\n".encode("utf-16"), "UTF-16"),
        (b"# note\ra;b 1\r", "CR alone"),
        (gzip.compress(b"a;b 1\n")[:-8] + bytes(8), "gzip data is wrong"),
        (gzip.compress(b"a" * (17 << 20)), "line 1: it is longer than the limit of 16 MiB"),
        (gzip.compress(b"#" * (1 << 20) + b"\n") * 200, "limit of 500 times"),
    ],
    ids=range(10),
)
def test_refusals(content, cause):
    assert cause in refusal(content)


def test_a_cut_gzip_file_gives_its_whole_lines():
    packed = gzip.compress(b"a;b 1000\n" * 100, compresslevel=0)
    report = read(packed[: packed.index(b"a;b") + 9 * 50 + 6])
    assert report.totals == {"samples": 50_000}
    assert "cut short at line 50" in report.warnings


def test_a_message_quotes_no_escape_sequence():
    assert "\x1b" not in refusal(b"events: Ir\n\x1b[2J\n")


class RandomRun:
    """A tree of calls, as folded stacks and as callgrind would write it, with every level of recursion counted."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.names = [f"f{index}" for index in range(self.rng.randint(2, 12))]
        self.recursive = seed % 2 == 0
        self.folded, self.records = [], []
        self.own, self.inclusive = Counter(), Counter()
        self.total = sum(self.call([root]) for root in self.rng.choices(["main", "f0"], k=3))

    def call(self, stack):
        cost = self.rng.randint(1, 1000)
        self.folded.append(f"{';'.join(stack)} {cost}\n")
        self.own[stack[-1]] += cost
        self.inclusive.update(dict.fromkeys(stack, cost))
        record = f"fn={stack[-1]}\n{self.rng.randint(1, 5)} {cost}\n"
        callees = [name for name in self.names if self.recursive or name not in stack]
        for callee in self.rng.choices(callees, k=self.rng.randint(0, 3)) if callees and len(stack) < 6 else []:
            spent = self.call([*stack, callee])
            record += f"cfn={callee}\ncalls=1 1\n1 {spent}\n"
            cost += spent
        self.records.append(record)
        return cost

    def costs(self):
        return {name: (self.own[name], self.inclusive[name]) for name in self.own}


def test_inclusive_costs_of_random_graphs(seed):
    truth = RandomRun(seed)
    report = read("events: Ir\n" + "".join(truth.records))
    assert report.totals == {"Ir": truth.total}
    if not truth.recursive or "estimate" not in report.warnings:
        assert report.costs() == truth.costs()
    spent_by_callers = Counter()
    for (_, callee), (_, cost) in report.edges().items():
        spent_by_callers[callee] += cost
    for name, (own, inclusive) in report.costs().items():
        assert own == truth.own[name]
        assert max(truth.inclusive[name], spent_by_callers[name]) <= inclusive <= truth.total


def test_random_stacks_survive_every_export(seed):
    truth = RandomRun(seed)
    write("".join(truth.folded))
    expected = truth.costs()
    assert Report("input").costs() == expected
    for form in "callgrind", "pprof", "folded":
        tacho("export", "--to", form, "-o", form, "input")
        assert Report(form).costs() == expected, form


def test_random_damage_never_crashes(seed):
    rng = random.Random(seed)
    for sample in SAMPLES:
        content = bytearray(sample.read_bytes())
        for _ in range(3):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 4)] = rng.choice([b"", b"\n", b"-", b"9" * 18, b"(", rng.randbytes(2)])
        run("sh", "-c", '"$0" report "$1"; [ $? -le 1 ]', TACHO, write(bytes(content)))

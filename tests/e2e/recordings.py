"""A sampled profile as tacho reports it, and the slack that sampling on a busy machine needs."""

import functools
import json

import pytest

from commands import tacho

NANOSECONDS = 1e9


def about(seconds):
    """The ptrace sampler may tick only 100 times a second, and a host may steal time from any clock."""
    return pytest.approx(seconds, abs=0.03 + 0.25 * seconds)


def measurements(output):
    """What a program measured itself, from its lines of "NAME VALUE". Lines with one name are summed."""
    totals = {}
    for line in output.splitlines():
        name, value = line.rsplit(maxsplit=1)
        totals[name] = totals.get(name, 0) + float(value)
    return totals


class Recording:
    def __init__(self, path, process=None):
        self.path = path
        self.process = process
        self.flat = self.view("flat")
        self.warnings = "\n".join(self.flat["warnings"])
        for event, total in self.flat["totals"].items():
            assert sum(row["self"].get(event) or 0 for row in self.flat["rows"]) == total
            for row in self.flat["rows"]:
                assert 0 <= (row["self"].get(event) or 0) <= (row["inclusive"].get(event) or 0) <= total, row

    def view(self, name, *flags):
        return json.loads(tacho("report", "--json", "--view", name, *flags, self.path).stdout)

    def text(self, *flags):
        return tacho("report", *flags, self.path).stdout

    @functools.cached_property
    def measured(self):
        return measurements(self.process.stdout)

    @functools.cached_property
    def threads(self):
        return self.view("threads")["rows"]

    @functools.cached_property
    def usage(self):
        """Times are in seconds."""
        rows = self.view("usage")["rows"]
        return {row["name"]: row["value"] / (NANOSECONDS if row["unit"] == "nanoseconds" else 1) for row in rows}

    def rows_named(self, name):
        return [row for row in self.flat["rows"] if name in (row["name"], row["symbol"])]

    def cost(self, name, event, kind="inclusive"):
        return sum(row[kind].get(event) or 0 for row in self.rows_named(name))

    def cpu(self, name, kind="inclusive"):
        return self.cost(name, "cpu", kind) / NANOSECONDS

    def wall(self, name):
        return self.cost(name, "wall") / NANOSECONDS

    @property
    def total_cpu(self):
        return self.flat["totals"]["cpu"] / NANOSECONDS

    @property
    def sampler(self):
        return self.flat["runs"][0]["sampler"]

    def samples(self, name):
        return sum(row["samples"]["cpu"] for row in self.rows_named(name))

    def waited(self, kind):
        return self.usage[f"waiting: {kind}"]

    def check_share(self, found, expected, name=""):
        """On a busy processor a thread may keep missing the tick. The ptrace sampler must then own up to that time."""
        excused = self.cpu("[not sampled]") if self.sampler == "ptrace" else 0
        assert found + min(excused, max(0, expected - found), 0.4 * expected) == about(expected), name

    def check_cpu(self, *names):
        """Each function has the CPU time that the program measured for it."""
        for name in names:
            self.check_share(self.cpu(name), self.measured[name], name)

    def check_stacks(self, inner, *outer):
        """Nearly every stack through the inner function reaches the outer ones."""
        self.check_cpu(inner)
        for name in outer:
            assert self.cpu(name) >= 0.9 * self.cpu(inner), f"{name} is missing from stacks\n{self.text()}"

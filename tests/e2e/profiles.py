"""A profile as tacho reports it. Each one is checked against the rules that hold for all."""

import itertools
import json
from collections import Counter
from pathlib import Path

from callgrind_file import CallgrindFile
from commands import run, tacho

serial_numbers = itertools.count()


class Profile:
    def __init__(self, path, process=None):
        self.path = path
        self.process = process
        flat = json.loads(tacho("report", "--json", path).stdout)
        self.rows, self.total, self.warnings = flat["rows"], flat["totals"]["Ir"], flat["warnings"]
        self.edges = json.loads(tacho("report", "--json", "--view", "graph", path).stdout)["rows"]
        self.check_invariants()

    def check_invariants(self):
        assert sum(row["self"]["Ir"] for row in self.rows) == self.total
        for row in self.rows:
            assert 0 <= row["self"]["Ir"] <= row["inclusive"]["Ir"] <= self.total, row

        # What a function's callers leave unexplained it spent as a thread's root, and each instruction has one root.
        as_root = Counter()
        for row in self.rows:
            as_root[row["name"]] += row["inclusive"]["Ir"]
        for edge in self.edges:
            assert edge["inclusive"]["Ir"] >= 0, edge
            as_root[edge["callee"]] -= edge["inclusive"]["Ir"]
        assert not -as_root, f"callers cost more than these functions: {dict(-as_root)}"
        assert as_root.total() == self.total, f"cost without a caller: {dict(+as_root)}"

    def rows_named(self, name):
        return [row for row in self.rows if name in (row["name"], row["symbol"])]

    def row(self, name):
        rows = self.rows_named(name)
        assert len(rows) == 1, f"{len(rows)} rows are named {name}"
        return rows[0]

    def self_cost(self, name):
        return self.row(name)["self"]["Ir"]

    def inclusive(self, name):
        return self.row(name)["inclusive"]["Ir"]

    def calls(self, name):
        return self.row(name)["calls"]

    def edge(self, caller, callee):
        """Calls and inclusive cost, over all the caller's sites."""
        edges = [edge for edge in self.edges if (edge["caller"], edge["callee"]) == (caller, callee)]
        return sum(edge["calls"] for edge in edges), sum(edge["inclusive"]["Ir"] for edge in edges)

    def callees(self, caller):
        return {edge["callee"] for edge in self.edges if edge["caller"] == caller}

    def callers(self, callee):
        return {edge["caller"] for edge in self.edges if edge["callee"] == callee}

    def export(self):
        path = self.path.with_suffix(".callgrind")
        tacho("export", "--to", "callgrind", "-o", path, self.path)
        return path

    def instructions_of(self, program):
        """Executions by address in the program's file."""
        return CallgrindFile(self.export()).instructions_of(program)


def count(*command, flags=(), **options):
    """Profiles a command, after a native run that it must match in output and status."""
    native = run(*command, **options)
    profile = count_only(*command, flags=flags, **options)
    assert profile.process.stdout == native.stdout
    return profile


def count_only(*command, flags=(), **options):
    """For commands whose output differs from run to run."""
    path = Path(f"{next(serial_numbers)}.tacho").absolute()
    return Profile(path, tacho("count", "-q", *flags, "-o", path, "--", *command, **options))

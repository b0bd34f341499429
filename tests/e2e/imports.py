"""Writing small files in other tools' formats, and reading what tacho makes of them."""

import json
import textwrap
from pathlib import Path

from commands import tacho


def write(content, name="input"):
    Path(name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
    return name


class Report:
    def __init__(self, *arguments, **options):
        self.arguments = arguments
        whole = json.loads(tacho("report", "--json", *arguments, **options).stdout)
        self.events, self.totals, self.rows = whole["events"], whole["totals"], whole["rows"]
        self.warnings = " ".join(whole["warnings"])

    def costs(self, event=None):
        """Self and inclusive cost by name, where names are unique."""
        event = event or self.events[0]
        costs = {row["name"]: (row["self"][event], row["inclusive"][event]) for row in self.rows}
        assert len(costs) == len(self.rows)
        return costs

    def row(self, name):
        (row,) = (row for row in self.rows if row["name"] == name)
        return row

    def view(self, name):
        return Report("--view", name, *self.arguments).rows

    def edges(self):
        event = self.events[0]
        return {(row["caller"], row["callee"]): (row["calls"], row["inclusive"][event]) for row in self.view("graph")}

    def lines(self):
        event = self.events[0]
        return {(row["file"], row["line"]): row["self"][event] for row in self.view("lines") if row["self"][event]}


def read(content):
    return Report(write(content))


def refusal(content):
    message = tacho("report", write(content), status=1).stderr
    assert message.startswith("tacho: input: ")
    return message


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """A protobuf message, from pairs of a field's number and its integer or bytes."""
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )

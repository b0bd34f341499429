"""Profiles written by hand in other tools' formats, so that every figure is known."""

import json
from pathlib import Path

from commands import tacho


def callgrind(path, selves, calls=(), event="Ir"):
    """Functions are NAME, or (NAME, FILE), or (NAME, FILE, OBJECT). Calls are (caller, callee, count, cost)."""

    def lines(function, keys):
        given = (function,) if isinstance(function, str) else function
        name, file, binary = given + ("", "main.c", "/home/app")[len(given) :]
        return [f"{keys[0]}={binary}", f"{keys[1]}={file}", f"{keys[2]}={name}"]

    text = [f"events: {event}"]
    for function, cost in selves.items():
        text += [*lines(function, ("ob", "fl", "fn")), f"1 {cost}"]
        for caller, callee, count, inclusive in calls:
            if caller == function:
                text += [*lines(callee, ("cob", "cfi", "cfn")), f"calls={count} 1", f"2 {inclusive}"]
    Path(path).write_text("\n".join(text) + "\n")
    return path


def folded(path, stacks):
    Path(path).write_text("".join(f"{stack} {cost}\n" for stack, cost in stacks.items()))
    return path


def report(*arguments):
    return json.loads(tacho("report", "--json", *arguments).stdout)


def costs(path, event=None):
    """Self and inclusive cost by name, of the functions that have any."""
    flat = report(path)
    event = event or flat["events"][0]
    return {r["name"]: (r["self"][event], r["inclusive"][event]) for r in flat["rows"] if r["inclusive"].get(event)}

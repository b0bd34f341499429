"""A reader of the callgrind format that shares nothing with tacho. It reads the first event only."""

import re
from collections import Counter
from pathlib import Path


class CallgrindFile:
    def __init__(self, path):
        self.by_address = Counter()  # (object's file name, address): self cost
        self.self_cost = Counter()  # function: cost
        self.calls = Counter()  # (caller, callee): count
        self.call_cost = Counter()  # (caller, callee): inclusive cost
        self._names = {}
        self._read(Path(path).read_text(errors="surrogateescape").splitlines())

    def instructions_of(self, program):
        return {address: cost for (name, address), cost in self.by_address.items() if name == program.name and cost}

    def _name(self, kind, text):
        numbered = re.fullmatch(r"\((\d+)\)(?: (.*))?", text)
        if not numbered:
            return text
        if numbered[2] is not None:
            self._names[kind, numbered[1]] = numbered[2]
        return self._names[kind, numbered[1]]

    def _read(self, lines):
        context, address, positions, pending_calls = {}, 0, None, None
        for line in lines:
            key, _, value = line.partition("=")
            if line.startswith("positions:"):
                positions = line.split()[1:]
                assert positions[0] == "instr", "the file has no instruction addresses"
            elif key in ("ob", "cob", "fn", "cfn"):
                context[key] = self._name(key[-2:], value)
            elif key == "calls":
                pending_calls = int(value.split()[0])
            elif re.match(r"[\d+*-]", line):
                fields = line.split()
                cost = int(fields[len(positions)]) if len(fields) > len(positions) else 0
                address = self._position(fields[0], address)
                if pending_calls is None:
                    self.by_address[Path(context.get("ob", "")).name, address] += cost
                    self.self_cost[context["fn"]] += cost
                else:
                    self.calls[context["fn"], context["cfn"]] += pending_calls
                    self.call_cost[context["fn"], context["cfn"]] += cost
                    pending_calls = None

    @staticmethod
    def _position(text, previous):
        if text == "*":
            return previous
        return int(text, 0) + (previous if text[0] in "+-" else 0)

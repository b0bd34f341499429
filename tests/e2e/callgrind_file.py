"""A reader of the callgrind format that shares nothing with tacho. A cost is of the first event unless named."""

import re
from collections import Counter, defaultdict
from pathlib import Path


class CallgrindFile:
    def __init__(self, path):
        self.by_address = Counter()  # (object's file name, address): self cost
        self.self_cost = Counter()  # function: cost
        self.calls = Counter()  # (caller, callee): count
        self.call_cost = Counter()  # (caller, callee): inclusive cost
        self.events_at = defaultdict(Counter)  # address: self cost by event
        self.events_of = defaultdict(Counter)  # function: self cost by event
        self.jumps = Counter()  # (site, target): times taken
        self.branches = Counter()  # site of a conditional jump: times executed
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
        events, jump = [], None
        for line in lines:
            key, _, value = line.partition("=")
            if line.startswith("positions:"):
                positions = line.split()[1:]
                assert positions[0] == "instr", "the file has no instruction addresses"
            elif line.startswith("events:"):
                events = line.split()[1:]
            elif key in ("jump", "jcnd"):
                counts, target = value.split()[:2]
                taken, _, executed = counts.partition("/")
                jump = self._position(target, address), int(taken), int(executed or 0)
            elif key in ("ob", "cob", "fn", "cfn"):
                context[key] = self._name(key[-2:], value)
            elif key == "calls":
                pending_calls = int(value.split()[0])
            elif re.match(r"[\d+*-]", line):
                fields = line.split()
                cost = int(fields[len(positions)]) if len(fields) > len(positions) else 0
                address = self._position(fields[0], address)
                if jump:
                    self.jumps[address, jump[0]] += jump[1]
                    self.branches[address] += jump[2]
                    jump = None
                elif pending_calls is None:
                    costs = dict(zip(events, map(int, fields[len(positions) :]), strict=False))
                    self.events_at[address].update(costs)
                    self.events_of[context["fn"]].update(costs)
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

"""The profile that a run must have, worked out from a single-stepped trace."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from commands import run
from programs import entry_point, functions, sections


class Step(NamedTuple):
    address: int  # as in the program's file
    stack_pointer: int
    executions: int
    kind: str
    state: str  # the registers before it, as the stepper wrote them


class Frame(NamedTuple):
    function: str
    stack_pointer: float  # where its return address is
    edge: tuple | None  # the call that pays for it: none if the function was already active


class Trace:
    def __init__(self, stepper, program, *arguments):
        self.program = program
        self.stdout = run(stepper, "trace", program, *arguments).stdout
        rows = [line.split(maxsplit=4) for line in Path("trace").read_text().splitlines()]
        bias = int(rows[0][0], 16) - entry_point(program)
        self.steps = [Step(int(pc, 16) - bias, int(sp, 16), int(times), *rest) for pc, sp, times, *rest in rows]

    def instructions(self):
        """Executions by address, with those of PLT stubs given to the instruction that entered the stub."""
        stubs = [range(at, at + size) for name, (at, _, size) in sections(self.program).items() if name[:4] == ".plt"]
        counts, site = Counter(), None
        for step in self.steps:
            if not any(step.address in stub for stub in stubs):
                site = step.address
            counts[site] += step.executions
        return dict(counts)

    def call_graph(self, costs=None):
        """Inclusive costs, and calls and cost by edge, for a program whose returns all match their calls.

        A step costs its executions, unless a cost is given for each.
        """
        costs = costs or [step.executions for step in self.steps]
        owner = {address: name for name, addresses in functions(self.program).items() for address in addresses}
        inclusive, calls, cost = Counter(), Counter(), Counter()
        stack = [Frame(owner[self.steps[0].address], float("inf"), None)]
        for step, spent, following in zip(self.steps, costs, [*self.steps[1:], None], strict=True):
            for function in {frame.function for frame in stack}:
                inclusive[function] += spent
            for frame in stack:
                cost[frame.edge] += spent
            if not following:
                break
            caller, callee = edge = owner[step.address], owner[following.address]
            if step.kind == "ret":
                stack = [frame for frame in stack if frame.stack_pointer >= following.stack_pointer]
            elif step.kind == "call" or caller != callee:
                calls[edge] += 1
                recursive = any(frame.function == callee for frame in stack)
                stack_pointer = following.stack_pointer if step.kind == "call" else stack[-1].stack_pointer
                stack.append(Frame(callee, stack_pointer, None if recursive else edge))
        return dict(inclusive), {edge: (calls[edge], cost[edge]) for edge in calls}


def within(counts, *ranges):
    """The part of some counts by address that lies in the ranges, keyed so that a difference is easy to look up."""
    return {hex(address): n for address, n in counts.items() if any(address in addresses for addresses in ranges)}


def assert_same_instructions(profile, trace, names=None):
    """Compares every instruction of the named functions, or of the whole run."""
    ranges = [functions(trace.program)[name] for name in names] if names else [range(1 << 64)]
    expected = within(trace.instructions(), *ranges)
    assert expected
    assert within(profile.instructions_of(trace.program), *ranges) == expected
    if not names:
        assert profile.total == sum(expected.values())


def assert_same_call_graph(profile, trace):
    inclusive, edges = trace.call_graph()
    assert {(e["caller"], e["callee"]): profile.edge(e["caller"], e["callee"]) for e in profile.edges} == edges
    assert {row["name"]: row["inclusive"]["Ir"] for row in profile.rows} == inclusive

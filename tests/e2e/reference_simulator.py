"""The plainest simulator of the rules in docs/simulation.md. It shares nothing with the engine."""

from collections import Counter, defaultdict

from disassembly import DIRECTION, ZERO, disassemble, flag, registers
from programs import functions

EVENTS = ["Ir", "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim", "Ge", "sysCount"]
LONGEST_ACCESS = 64
PREDICTED_REPETITIONS = 16


class Cache:
    def __init__(self, size, ways, line):
        self.ways, self.line, self.set_count = ways, line, size // ways // line
        self.sets = defaultdict(list)  # each with its most recent line first

    def misses(self, address, size):
        missed = False
        for line in range(address // self.line, (address + size - 1) // self.line + 1):
            lines = self.sets[line % self.set_count]
            missed |= line not in lines
            lines[:] = [line, *(other for other in lines if other != line)][: self.ways]
        return missed


class Predictor:
    def __init__(self):
        self.history, self.counters, self.targets = 0, Counter(), {}

    def mispredicts(self, address, taken):
        index = self.history, address % 128
        counter = self.counters[index]
        self.counters[index] = min(counter + 1, 3) if taken else max(counter - 1, 0)
        self.history = (2 * self.history + taken) % 128
        return (counter >= 2) != taken

    def mispredicts_target(self, address, target):
        predicted = self.targets.get(address % 512)
        self.targets[address % 512] = target
        return predicted != target


class Simulation:
    """Runs the trace of a static program through caches, given as size, ways and line for I1, D1 and LL."""

    def __init__(self, trace, geometry):
        self.i1, self.d1, self.ll = (Cache(*cache) for cache in geometry)
        self.longest = min(LONGEST_ACCESS, *(line for _, _, line in geometry))
        self.predictor = Predictor()
        self.code = disassemble(trace.program)
        self.owner = {address: name for name, addresses in functions(trace.program).items() for address in addresses}
        self.costs = []  # by step
        self.events_at = defaultdict(Counter)
        self.jumps = Counter()  # (site, target): times taken
        self.branches = Counter()  # site of a conditional jump: times executed

        # A string instruction or a gather may take several steps. The first bears all the cost.
        steps = trace.steps
        starts = [index for index, step in enumerate(steps) if not index or step.address != steps[index - 1].address]
        for start, end in zip(starts, [*starts[1:], len(steps)], strict=True):
            self.cost = Counter()
            self.execute(steps[start], steps[min(end, len(steps) - 1)])
            self.events_at[steps[start].address] += self.cost
            self.costs += [self.cost] + [Counter()] * (end - start - 1)

    def access(self, first_level, address, size, events):
        every, first_miss, last_miss = events
        self.cost[every] += 1
        if first_level.misses(address, min(size, self.longest)):
            self.cost[first_miss] += 1
            self.cost[last_miss] += self.ll.misses(address, min(size, self.longest))

    def access_data(self, instruction, state):
        reads, writes = instruction.accesses(state)
        for read in reads:
            self.access(self.d1, *read, ("Dr", "D1mr", "DLmr"))
        for write in writes:
            self.access(self.d1, *write, ("Dw", "D1mw", "DLmw"))

    def branch(self, instruction, taken, predicted=True):
        self.cost["Bc"] += 1
        self.cost["Bcm"] += predicted and self.predictor.mispredicts(instruction.address, taken)

    def repeat(self, instruction, state, after):
        elements = state["rcx"] - after["rcx"]
        stride = next(iter(instruction.memory.values())).size * (-1 if flag(state, DIRECTION) else 1)
        for element in range(elements):
            predicted = element < PREDICTED_REPETITIONS
            self.branch(instruction, False, predicted)
            self.access_data(instruction, state | {name: state[name] + element * stride for name in ("rsi", "rdi")})
            if instruction.name in ("cmps", "scas"):
                goes_on = element + 1 < elements or flag(after, ZERO) == (instruction.repeat == "repz")
                self.branch(instruction, goes_on, predicted or not goes_on)
                if not goes_on:
                    return
            self.cost["Ir"] += 1
        self.branch(instruction, True)

    def jump(self, instruction, target, taken):
        if self.owner[instruction.address] == self.owner[target]:
            self.jumps[instruction.address, target] += taken
            self.branches[instruction.address] += instruction.conditional

    def execute(self, step, following):
        instruction, state = self.code[step.address], registers(step)
        self.access(self.i1, instruction.address, instruction.length, ("Ir", "I1mr", "ILmr"))
        if instruction.repeat:
            self.repeat(instruction, state, registers(following))
            return
        self.access_data(instruction, state)
        self.cost["Ge"] += instruction.locked
        self.cost["sysCount"] += instruction.name == "syscall"
        if instruction.is_retried():
            self.branch(instruction, False)
        if instruction.indirect:
            self.cost["Bi"] += 1
            self.cost["Bim"] += self.predictor.mispredicts_target(instruction.address, following.address)
        if instruction.conditional:
            taken = instruction.is_taken(state)
            self.branch(instruction, taken)
            self.jump(instruction, int(instruction.operands[0], 16), taken)
        elif instruction.name == "jmp":
            self.jump(instruction, following.address, True)

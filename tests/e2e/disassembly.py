"""What each instruction of a program reads and writes, according to objdump and the registers of a trace."""

import functools
import re

from commands import run

NAMES = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"]
QUADS = [f"r{name}" for name in NAMES] + [f"r{number}" for number in range(8, 16)]
LONGS = [f"e{name}" for name in NAMES] + [f"r{number}d" for number in range(8, 16)]
STATE = ["flags", "fs", *QUADS, *(f"zmm{number}" for number in range(32)), *(f"k{number}" for number in range(8))]
SIZES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "OWORD": 16}
SIZES |= {"XMMWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
PREFIXES = {"lock", "rep", "repz", "repnz", "data16", "cs", "addr32"}
NO_ACCESS = re.compile("lea$|nop|prefetch|clflush")
READS_FIRST_OPERAND = {"cmp", "test", "push", "call", "jmp", "fld", "cmps", "xlat"}
# By bit of the flags.
CARRY, PARITY, ZERO, SIGN, DIRECTION, OVERFLOW = 0, 2, 6, 7, 10, 11


def registers(step):
    return dict(zip(STATE, (int(word, 16) for word in step.state.split()), strict=False))


def flag(state, bit):
    return bool(state["flags"] >> bit & 1)


def lane(vector, index, size):
    return int.from_bytes(vector.to_bytes(64, "little")[index * size :][:size], "little", signed=True)


class Memory:
    """An operand such as `DWORD PTR fs:[rax+rbx*4-0x8]`."""

    def __init__(self, text, following):
        size, segment, address = re.fullmatch(r"(?:(\w+) (?:PTR|BCST) )?(?:(\ws):)?\[?(.*?)]?", text).groups()
        self.size, self.in_fs = SIZES.get(size), segment == "fs"
        self.constant, self.scaled, self.vector, self.bits = 0, [], None, 64
        for term in re.findall(r"-?[\w*]+", address):
            name, _, scale = term.partition("*")
            if name in LONGS:
                name, self.bits = QUADS[LONGS.index(name)], 32
            if name in QUADS:
                self.scaled.append((name, int(scale or 1)))
            elif name[1:3] == "mm":
                self.vector = name, int(scale)
            else:
                self.constant += following if name == "rip" else int(name, 16)

    def address(self, state):
        offset = self.constant + sum(state[name] * scale for name, scale in self.scaled)
        return (offset % (1 << self.bits) + self.in_fs * state["fs"]) % (1 << 64)


class Instruction:
    def __init__(self, address, length, text):
        self.address, self.length, self.text = address, length, text
        words = re.sub("[#<].*", "", text).split()
        prefixes = {word for word in words if word in PREFIXES}
        self.name, *rest = (word for word in words if word not in PREFIXES)
        self.operands = re.sub("{.*?}", "", " ".join(rest)).split(",")
        self.mask = next(iter(re.findall("{(k.)}", text)), None)
        self.repeat = next((prefix for prefix in prefixes if prefix.startswith("rep")), None)
        self.memory = {
            position: Memory(operand, address + length)
            for position, operand in enumerate(self.operands)
            if re.search(r"[\[:]", operand) and not NO_ACCESS.match(self.name)
        }
        self.locked = "lock" in prefixes or (self.name == "xchg" and bool(self.memory))
        self.conditional = self.name != "jmp" and self.name.startswith(("j", "loop"))
        self.indirect = self.name in ("jmp", "call") and not re.fullmatch("[0-9a-f]+", self.operands[0])

    def accesses(self, state):
        """The reads and the writes, each as address and size. A plain read-modify-write is only a write."""
        if "gather" in self.name:
            return self.active_lanes(state, 1), []
        if "scatter" in self.name:
            return [], self.active_lanes(state, 0)
        reads, writes, top = [], [], state["rsp"]
        slot = 2 if self.name in ("pushw", "popw") or self.operands[0].startswith("WORD") else 8
        if self.name in ("pop", "popw", "popf", "ret", "leave"):
            reads.append((state["rbp"] if self.name == "leave" else top, slot))
            state = state | {"rsp": top + slot}
        for position, memory in self.memory.items():
            size = memory.size or (8 if "rax" in self.operands else 4)
            access = memory.address(state) + (state["rax"] & 0xFF if self.name == "xlat" else 0), size
            written = position == 0 and self.name not in READS_FIRST_OPERAND
            if not written or self.is_retried():
                reads.append(access)
            if written:
                writes.append(access)
        if self.name in ("push", "pushw", "pushf", "call"):
            writes.append((top - slot, slot))
        return reads, writes

    def active_lanes(self, state, position):
        memory, data = self.memory[position], self.operands[1 - position]
        (indexes, scale), index_size = memory.vector, 4 if self.name.split("er")[1][0] == "d" else 8
        width = {"x": 16, "y": 32, "z": 64}

        def is_active(index):
            if self.mask:
                return state[self.mask] >> index & 1
            return lane(state["z" + self.operands[2][1:]], index, memory.size) < 0

        return [
            (memory.address(state) + scale * lane(state["z" + indexes[1:]], index, index_size), memory.size)
            for index in range(min(width[indexes[0]] // index_size, width[data[0]] // memory.size))
            if is_active(index)
        ]

    def is_retried(self):
        """Callgrind makes a loop of a locked instruction, unless it is a compare-and-exchange already."""
        return self.locked and not self.name.startswith("cmpxchg")

    def is_taken(self, state):
        carry, parity, zero, sign, overflow = (flag(state, bit) for bit in (CARRY, PARITY, ZERO, SIGN, OVERFLOW))
        less, more = sign != overflow, state["rcx"] != 1
        pairs = [
            ("jo", "jno", overflow),
            ("jb", "jae", carry),
            ("je", "jne", zero),
            ("jbe", "ja", carry or zero),
            ("js", "jns", sign),
            ("jp", "jnp", parity),
            ("jl", "jge", less),
            ("jle", "jg", less or zero),
        ]
        outcomes = {"jrcxz": state["rcx"] == 0, "loop": more, "loope": more and zero, "loopne": more and not zero}
        for when_true, when_false, holds in pairs:
            outcomes |= {when_true: holds, when_false: not holds}
        return outcomes[self.name]


@functools.cache
def disassemble(program):
    """Instructions by address."""
    listing = run("objdump", "--disassemble", "--insn-width=15", "-M", "intel", program).stdout
    rows = re.findall(r"^ *(\w+):\t(.*)\t(.*)$", listing, re.MULTILINE)
    return {int(at, 16): Instruction(int(at, 16), len(code.split()), text) for at, code, text in rows}

"""Random assembly programs that print a hash of every register and flag that they have had.

A shift or product, which leaves flags undefined, is followed by an addition that defines them all.
Given an argument, a program runs under a fast timer whose handler changes nothing.

To look at one: python3 random_program.py SEED
"""

import random
import sys

LEGACY = ["ax", "cx", "dx", "bx"]
# By width: 64, 32, 16 and 8 bits.
REGISTERS = (
    [(f"%r{name}", f"%e{name}", f"%{name}", f"%{name[0]}l") for name in LEGACY]
    + [(f"%r{name}", f"%e{name}", f"%{name}", f"%{name}l") for name in ("bp", "si", "di")]
    + [(f"%r{number}", f"%r{number}d", f"%r{number}w", f"%r{number}b") for number in range(8, 16)]
)
BORROWED = [register for register in REGISTERS if register[0] in ("%r10", "%r11")]
SUFFIXES = "qlwb"
CONDITIONS = ["o", "no", "c", "nc", "z", "nz", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
FUNCTIONS = 6

PROGRAM = """\
#include "program.inc"
FUNCTION(_start)
        {prologue}
        cmpq $1, (%rsp); je 1f
        mov $13, %eax; mov $14, %edi; lea action(%rip), %rsi; xor %edx, %edx; mov $8, %r10d; syscall
        mov $38, %eax; xor %edi, %edi; lea timer(%rip), %rsi; syscall
1:      {initial_values}
        cmp %rax, %rbx
.Lround:
        movl $5, fuel(%rip)
        {calls}
        decl rounds(%rip); jnz .Lround
        mov $1, %eax; mov $1, %edi; lea hash(%rip), %rsi; mov $8, %edx; syscall
        EXIT(0)
END(_start)

FUNCTION(fold)
        pushf; push %rax
        mov 8(%rsp), %rax; and $ARITHMETIC_FLAGS, %eax; add hash(%rip), %rax; add (%rsp), %rax
        {mixing}
        mov %rax, hash(%rip)
        pop %rax; popf; ret
END(fold)

FUNCTION(on_tick)
        xor %r10d, %r10d; xor %r11d, %r11d; ret
END(on_tick)

FUNCTION(restorer)
        mov $15, %eax; syscall
END(restorer)

{functions}
        .data
action: .quad on_tick, 0x04000000, restorer, 0
timer:  .quad 0, 300, 0, 300
hash:   .quad 0
rounds: .long {rounds}
fuel:   .long 0
memory: .skip 4096
{data}
"""


class Generator:
    prologue = data = ""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.labels = 0

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def register(self):
        return self.rng.choice(REGISTERS + 4 * BORROWED)

    def condition(self):
        return self.rng.choice(CONDITIONS)

    def arithmetic(self):
        rng, width = self.rng, self.rng.choice([0, 0, 1, 1, 2, 3])
        a, b, suffix = self.register(), self.register(), SUFFIXES[width]
        binary = rng.choice(["add", "sub", "adc", "sbb", "xor", "or", "cmp", "test", "mov"])
        return rng.choice(
            [
                f"{binary} {a[width]}, {b[width]}",
                f"{binary} ${rng.randrange(-128, 128)}, {b[width]}",
                f"{binary}{suffix} ${rng.randrange(-128, 128)}, memory+{rng.randrange(256)}(%rip)",
                f"{rng.choice(['xchg', 'xadd', 'cmpxchg'])} {a[width]}, {b[width]}",
                f"{rng.choice(['inc', 'dec', 'neg', 'not', 'rol', 'rcr'])} {a[width]}",
                f"lea {rng.randrange(999)}({a[0]},{b[0]},{rng.choice('1248')}), {self.register()[width % 2]}",
                f"cmov{self.condition()} {a[width % 3]}, {b[width % 3]}",
                f"set{self.condition()} {a[3]}",
                f"movsbq {a[3]}, {b[0]}",
                f"{rng.choice(['add', 'xchg'])} %{rng.choice(LEGACY)[0]}h, %{rng.choice(LEGACY)[0]}l",
                f"movq {a[0]}, %xmm{rng.randrange(9, 12)}; movq %xmm{rng.randrange(9, 12)}, {b[0]}",
                f"push {a[0]}; pop {b[0]}",
                rng.choice(["cmc", "stc", "lahf", "sahf", "cqo", f"bswap {a[0]}"]),
                rng.choice([f"mul {a[0]}", f"shl %cl, {a[0]}", f"imul {a[0]}, {b[0]}"]) + f"; add {b[0]}, {a[0]}",
            ]
        )

    def memory_access(self):
        base, index = self.rng.sample(REGISTERS if self.rng.random() < 0.5 else BORROWED, 2)
        operands = [f"{self.rng.randrange(64)}({base[0]},{index[0]},{self.rng.choice('1248')})", self.register()[0]]
        self.rng.shuffle(operands)
        operation = self.rng.choice(["mov", "add", "sbb", "cmp", "xchg"])
        return f"lea memory(%rip), {base[0]}; movzbl {index[3]}, {index[1]}; {operation} {', '.join(operands)}"

    def string_operation(self):
        operation = self.rng.choice(["rep movsb", "rep stosw", "repe cmpsb", "repne scasb"])
        return (
            f"lea memory+{self.rng.randrange(64)}(%rip), %rsi; lea memory+{self.rng.randrange(64, 128)}(%rip), %rdi;"
            f" mov ${self.rng.randrange(5)}, %ecx; {operation}"
        )

    def system_call(self):
        # Single-stepping shows in the second byte of the flags that the kernel leaves in r11.
        return "mov $102, %eax; syscall; movzbl %r11b, %r11d"

    def red_zone(self):
        slot, target, scratch = -8 * self.rng.randint(1, 16), self.label(), self.register()[0]
        jump = self.rng.choice([f"jmp {target}", f"lea {target}(%rip), {scratch}; jmp *{scratch}"])
        return f"mov {self.register()[0]}, {slot}(%rsp); {jump}; ud2\n{target}: mov {slot}(%rsp), {self.register()[0]}"

    def branch(self, depth):
        otherwise, end = self.label(), self.label()
        return (
            f"j{self.condition()} {otherwise}\n{self.block(depth + 1)}\njmp {end}\n"
            f"{otherwise}: {self.block(depth + 1)}\n{end}:"
        )

    def loop(self, depth):
        top, end = self.label(), self.label()
        latch = self.rng.choice(
            [f"decq (%rsp); jnz {top}", f"pop %rcx; loop 1f; push %rcx; jmp {end}; 1: push %rcx; jmp {top}"]
        )
        return f"push ${self.rng.randint(1, 3)}\n{top}: {self.block(depth + 1)}\n{latch}\n{end}: lea 8(%rsp), %rsp"

    def switch(self, depth):
        table, end, cases, index = self.label(), self.label(), [self.label() for _ in range(3)], self.register()
        bodies = "\n".join(f"{case}: {self.block(depth + 1)}\n{self.rng.choice(['', f'jmp {end}'])}" for case in cases)
        entries = ", ".join(self.rng.choices(cases, k=256))
        return (
            f".data; {table}: .quad {entries}; .text\n"
            f"movzbl {index[3]}, {index[1]}; jmp *{table}(,{index[0]},8)\n{bodies}\n{end}:"
        )

    def transfer(self, operation):
        """A call or a jump to any function, so recursion too, for as long as the round has fuel."""
        target, scratch, skip = f"f{self.rng.randrange(FUNCTIONS)}", self.register()[0], self.label()
        forms = [f"{operation} {target}", f"lea {target}(%rip), {scratch}; {operation} *{scratch}"]
        if operation == "jmp":
            forms.append(f"j{self.condition()} {target}")
        return f"decl fuel(%rip); js {skip}; {self.arithmetic()}; {self.rng.choice(forms)}\n{skip}:"

    def statement(self, depth):
        roll = self.rng.random()
        if roll < 0.25 and depth < 2:
            return self.rng.choice([self.branch, self.branch, self.loop, self.switch])(depth)
        if roll < 0.33:
            return self.transfer("call")
        if roll < 0.5:
            return self.rng.choice(
                [self.memory_access] * 3 + [self.string_operation, self.red_zone, self.system_call]
            )()
        return self.arithmetic()

    def block(self, depth):
        return "\n".join(self.statement(depth) for _ in range(self.rng.randint(1, 4) if depth else 12))

    def function(self, index):
        falls_through = index + 1 < FUNCTIONS and self.rng.random() < 0.2
        ending = "nop" if falls_through else self.rng.choice(["", "call fold; "]) + "ret"
        return f"FUNCTION(f{index})\n{self.block(0)}\n{self.transfer('jmp')}\n{ending}\nEND(f{index})\n"

    def program(self, rounds):
        return PROGRAM.format(
            prologue=self.prologue,
            initial_values="; ".join(f"movabs ${self.rng.getrandbits(63)}, {names[0]}" for names in REGISTERS),
            calls="; ".join(f"call f{index}; call fold" for index in range(FUNCTIONS)),
            mixing="; ".join(f"rol $7, %rax; add {names[0]}, %rax" for names in REGISTERS[1:]),
            functions="\n".join(self.function(index) for index in range(FUNCTIONS)),
            rounds=rounds,
            data=self.data,
        )


def random_program(seed, rounds=4):
    return Generator(seed).program(rounds)


if __name__ == "__main__":
    print(random_program(int(sys.argv[1])))

"""Random programs that reach memory in every way, with all their data and their stack at fixed addresses.

No address is set up with an instruction that changes flags, so the flags stay live across accesses.

To look at one: python3 random_accesses.py SEED
"""

import sys
from pathlib import Path

from random_program import BORROWED, REGISTERS, SUFFIXES, Generator

FEATURES = set(Path("/proc/cpuinfo").read_text().split())
HAS_AVX2 = "avx2" in FEATURES
HAS_AVX512 = {"avx512vl", "avx512bw", "avx512dq"} <= FEATURES
FS_OFFSET = 0x1234
PROLOGUE = f"""\
        lea arguments(%rip), %rsp
        mov $158, %eax; mov $0x1002, %edi; lea arena+{FS_OFFSET}(%rip), %rsi; syscall
"""
# The arena is just above the stack, so that rsp can be a base for it.
DATA = """\
        .balign 4096
        .skip 32768
arguments: .quad {arguments}
        .balign 4096
arena:  .set noise, 1
        .rept 20000
        .set noise, noise * 6364136223846793005 + 1442695040888963407
        .quad noise
        .endr
"""


class AccessGenerator(Generator):
    prologue = PROLOGUE

    def __init__(self, seed, timer=False):
        super().__init__(seed)
        self.data = DATA.format(arguments=1 + timer)
        # Places that recur, and that share sets, give hits at every depth of a set.
        self.places = [1024 * self.rng.randrange(1, 64) + self.rng.choice([0, 0, 64, 200]) for _ in range(10)]

    def place(self):
        return self.rng.choice(self.places) + self.offset()

    def offset(self):
        return self.rng.choice([8 * self.rng.randrange(16), self.rng.randrange(128), 64 - self.rng.randrange(8)])

    def two_registers(self):
        return self.rng.sample(self.rng.choice([REGISTERS, REGISTERS, BORROWED]), 2)

    def operand(self):
        """Instructions that prepare an address in the arena, and its operand."""
        rng, (base, index) = self.rng, self.two_registers()
        place, offset, scale = self.place(), self.offset() - 64, rng.choice("1248")
        point = f"lea arena+{place}(%rip), {base[0]};"
        byte = f"movzbl {index[3]}, {index[1]};"
        return rng.choice(
            [
                (point, f"({base[0]})"),
                (point, f"{offset}({base[0]})"),
                (point + byte, f"{offset}({base[0]},{index[0]},{scale})"),
                (point + f"movzwl {index[2]}, {index[1]};", f"({base[0]},{index[0]})"),
                (byte, f"arena+{place}(,{index[0]},{scale})"),
                (byte, f"{8192 + place}(%rsp,{index[0]},{scale})"),
                ("", f"{8192 + place}(%rsp)"),
                ("", f"arena+{place}(%rip)"),
                ("", f"arena+{place}"),
                ("", f"%fs:{place}"),
                (byte, f"%fs:{place}(,{index[0]},{scale})"),
                (f"mov ${-offset}, {base[0]};", f"%fs:{place}({base[0]})"),
                (f"movabs $arena+{place + (5 << 32)}, {base[0]};" + byte, f"{offset}({base[1]},{index[1]},{scale})"),
                (f"mov $-16, {base[1]};", f"arena+{place}({base[1]})"),
            ]
        )

    def use(self, operand, value):
        """An access that changes no general register but `value`."""
        rng, width, vector = self.rng, self.rng.randrange(4), self.rng.randrange(8)
        register, suffix = value[width], SUFFIXES[width]
        binary = rng.choice(["mov", "mov", "add", "adc", "xor", "cmp"])
        plain = [f"{binary} {operand}, {register}", f"{binary} {register}, {operand}"]
        special = [
            f"{binary}{suffix} $5, {operand}",
            f"{rng.choice(['inc', 'not', 'neg'])}{suffix} {operand}",
            f"{rng.choice(['xchg', 'xadd', 'test'])} {register}, memory+{8 * rng.randrange(512)}(%rip)",
            f"cmov{self.condition()} {operand}, {value[width % 3]}",
            f"set{self.condition()} {operand}",
            f"movswq {operand}, {value[0]}",
            f"movups {operand}, %xmm{vector}",
            f"movups %xmm{vector}, {operand}",
            f"movhps {operand}, %xmm{vector}",
            f"{rng.choice(['prefetcht0', 'nopl', 'clflush'])} {operand}",
            f"pushq {operand}; pop {value[0]}",
            f"push {value[0]}; popq {operand}",
            f"fldt {operand}; fstpt {operand}",
        ]
        if HAS_AVX2:
            special += [
                f"vmovdqu %ymm{vector}, {operand}",
                f"vpaddd {operand}, %ymm{vector}, %ymm{vector}",
                f"vpbroadcastw {operand}, %ymm{vector}",
            ]
        if HAS_AVX512 and rng.random() < 0.2:
            return self.use_avx512(operand, value)
        return rng.choice(rng.choice([plain, special]))

    def use_avx512(self, operand, value):
        """Each size of operand scales a short displacement in its own way."""
        rng, number = self.rng, self.rng.randrange(32)
        vector, mask = f"%{rng.choice('xyzz')}mm{number}", f"%k{rng.randrange(1, 8)}"
        return rng.choice(
            [
                f"vmovdqu64 {operand}, {vector}; vmovq %xmm{number}, {value[0]}",
                f"vmovdqu8 {vector}, {operand}{{{mask}}}",
                f"vmovups {operand}, {vector}{{{mask}}}{{z}}",
                f"vpternlogd $0x96, {operand}{{1to16}}, %zmm{number}, %zmm{number}",
                f"vpcmpub $1, {operand}, {vector}, {mask}; kmovq {mask}, {value[0]}",
                f"vpmovzxbd {operand}, %zmm{number}",
                f"vpmovqw %zmm{number}, {operand}",
                f"vpcompressd {vector}, {operand}{{{mask}}}",
                f"vpexpandq {operand}, {vector}{{{mask}}}",
                f"vpinsrq $1, {operand}, %xmm{number}, %xmm{number}",
                f"vpbroadcastq {value[0]}, {vector}; vextracti32x4 $1, %zmm{number}, {operand}",
                f"kmovw {operand}, {mask}; kortestw {mask}, {mask}",
                f"kmovd {value[1]}, {mask}; kmovd {mask}, {operand}",
            ]
        )

    def single(self):
        preparation, operand = self.operand()
        return preparation + self.use(operand, self.register())

    def neighbours(self):
        """Accesses off one base, which may move between them."""
        rng, (base, value) = self.rng, self.two_registers()
        lines, at = [f"lea arena+{self.place()}(%rip), {base[0]}"], 0
        step = rng.choice([0, 1, 4, 8, 8, -8, 16, 32])
        for _ in range(rng.randint(2, 8)):
            lines.append(self.use(f"{at}({base[0]})", value))
            at += step
            if rng.random() < 0.25:
                moves = [
                    f"lea {rng.choice([1, 8, -8, 64])}({base[0]}), {base[0]}",
                    f"add ${rng.choice([8, 24, -64])}, {base[0]}",
                    f"mov {value[3]}, {base[3]}",
                    f"lea arena+{self.place()}(%rip), {value[0]}; xchg {value[0]}, {base[0]}",
                    f"movq $arena+{self.place()}, 8({base[0]}); mov 8({base[0]}), {base[0]}",
                    f"movups %xmm0, arena+{self.place()}",
                ]
                lines.append(rng.choice(moves))
        return "\n".join(lines)

    def stack_run(self):
        rng, depth, gap = self.rng, self.rng.randint(1, 10), self.rng.choice([0, 0, 8, 2, 3, 40])
        inside = [
            f"mov {8 * rng.randrange(depth)}(%rsp), {self.register()[0]}",
            "pushq (%rsp); popq (%rsp)",
            "pushw $7; popw (%rsp)",
            "push %rbp; mov %rsp, %rbp; lea -72(%rsp), %rsp; mov %eax, -68(%rbp); leave",
            "pushf; popf",
            self.single(),
        ]
        return "\n".join(
            [f"lea -{gap}(%rsp), %rsp"]
            + [f"push {self.register()[0]}" for _ in range(depth)]
            + rng.sample(inside, 2)
            + [f"pop {self.register()[0]}" for _ in range(depth)]
            + [f"lea {gap}(%rsp), %rsp"]
        )

    def atomic(self):
        """Aligned, since a kernel may punish a lock that spans two lines."""
        base, value = self.two_registers()
        operand, register = f"({base[0]})", value[self.rng.randrange(4)]
        operation = self.rng.choice(["lock add", "lock xadd", "lock or", "xchg", "lock cmpxchg", "cmpxchg"])
        forms = [f"{operation} {register}, {operand}"] * 5 + [f"lock cmpxchg16b {operand}", f"lock incl {operand}"]
        return f"lea arena+{self.place() & -16}(%rip), {base[0]}; {self.rng.choice(forms)}"

    def string_operation(self):
        rng, source = self.rng, self.place() + 4096
        operation = rng.choice(
            ["rep movs", "rep movs", "rep stos", "rep lods", "repe cmps", "repne cmps", "repne scas", "repe scas"]
        )
        operation = operation.split()[1] if rng.random() < 0.2 else operation
        target = rng.choice([self.place() + 4097, source + 4096, source + 8])
        if "cmps" in operation and rng.random() < 0.5:
            target = source
        elements = rng.choice([0, 1, 2, 15, 16, 17, rng.randrange(40), rng.randrange(150)])
        return (
            f"lea arena+{source}(%rip), %rsi; lea arena+{target}(%rip), %rdi; mov ${elements}, %ecx;"
            f" {rng.choice(['', '', 'std;'])} {operation}{rng.choice(SUFFIXES)}; cld"
        )

    def gather(self):
        rng, table, base = self.rng, self.label(), self.register()[0]
        operation, index, data, directive, lanes = rng.choice(
            [
                ("vpgatherdd", "ymm", "ymm", ".long", 8),
                ("vgatherdps", "xmm", "xmm", ".long", 8),
                ("vgatherdpd", "xmm", "ymm", ".long", 8),
                ("vpgatherqq", "ymm", "ymm", ".quad", 4),
                ("vpgatherqd", "ymm", "xmm", ".quad", 4),
            ]
        )
        indexes = ", ".join(str(rng.randrange(-100, 400)) for _ in range(lanes))
        a, b, c = rng.sample(range(16), 3)
        mask = rng.choice([f"vpcmpeqd %ymm{b}, %ymm{b}, %ymm{b}", f"vmovdqu arena+{self.place()}, %ymm{b}"])
        return (
            f".data; {table}: {directive} {indexes}; .text\n"
            f"vmovdqu {table}(%rip), %ymm{a}; {mask}; lea arena+{self.place()}(%rip), {base}\n"
            f"{operation} %{data}{b}, 8({base},%{index}{a},{rng.choice('1248')}), %{data}{c}; vmovq %xmm{c}, {base}"
        )

    def gather_or_scatter_by_mask(self):
        rng, table, base = self.rng, self.label(), self.register()[0]
        kind, narrow, wide = rng.choice(["dd", "dq", "qd", "qq"]), *rng.choice(["xx", "xy", "yz", "yz"])
        a, b = rng.sample(range(32), 2)
        index, data = f"%{narrow if kind == 'dq' else wide}mm{a}", f"%{narrow if kind == 'qd' else wide}mm{b}"
        indexes = ", ".join(str(rng.randrange(-100, 400)) for _ in range(16))
        memory, mask = f"{rng.choice([0, 8, -24, 3])}({base},{index},{rng.choice('1248')})", f"%k{rng.randrange(1, 8)}"
        operation = rng.choice([f"vpgather{kind} {memory}, {data}", f"vpscatter{kind} {data}, {memory}"])
        return (
            f".data; {table}: {'.long' if kind[0] == 'd' else '.quad'} {indexes}; .text\n"
            f"vmovdqu64 {table}(%rip), %zmm{a}; kmovw arena+{self.place()}, {mask}\n"
            f"lea arena+{self.place()}(%rip), {base}; {operation}{{{mask}}}; vmovq %xmm{b}, {base}"
        )

    def oddity(self):
        rng, label, slot = self.rng, self.label(), f"arena+{self.place()}"
        return rng.choice(
            [
                f"movabs {slot}, %rax",
                f"movabs %eax, {slot}",
                f"lea {slot}(%rip), %rbx; xlat",
                f"movzbl %cl, %ecx; lea -128(%rcx), %ecx; jrcxz {label}; {self.arithmetic()}\n{label}:",
                f"mov ${rng.randrange(2)}, %ecx; jrcxz {label}; {self.arithmetic()}\n{label}:",
                f"mov $5, %ecx\n{label}: adc {slot}(,%rcx,8), %rax; {rng.choice(['loop', 'loope', 'loopne'])} {label}",
                f"j{self.condition()} {label}\n{label}:",
                f"j{self.condition()} {label}; j{self.condition()} {label}; {self.arithmetic()}\n{label}:",
                f"movq $fold, {slot}; call *{slot}(%rip)",
                f"movq ${label}, {slot}; jmp *{slot}; .skip {rng.randrange(200)}, 0x90\n{label}:",
                f"jmp {label}; .skip {rng.randrange(2000)}, 0x90\n{label}:",
                f".nops {rng.randrange(1, 80)}",
            ]
        )

    def sweep(self):
        """A small hot loop, as a second tier would unroll."""
        rng, top, (base, value) = self.rng, self.label(), self.two_registers()
        counter = rng.choice([names for names in REGISTERS if names not in (base, value)])
        body = "\n".join(self.use(f"{self.offset()}({base[0]})", value) for _ in range(rng.randint(1, 3)))
        return (
            f"lea arena+{self.place()}(%rip), {base[0]}; mov ${rng.randint(2, 24)}, {counter[1]}\n{top}: {body}\n"
            f"lea {rng.choice([1, 8, 24, 64, 1024])}({base[0]}), {base[0]}; dec {counter[1]}; jnz {top}"
        )

    def statement(self, depth):
        if self.rng.random() < 0.55:
            return super().statement(depth)
        kinds = [self.single] * 5 + [self.neighbours, self.stack_run, self.oddity] * 2 + [self.atomic, self.sweep]
        return self.rng.choice(kinds + [self.gather] * HAS_AVX2 + [self.gather_or_scatter_by_mask] * HAS_AVX512)()


if __name__ == "__main__":
    print(AccessGenerator(int(sys.argv[1])).program(4))

"""Generated profiles of any size, the same on every machine. Each writer of a callgrind file returns its total."""

import random
from pathlib import Path

HEADER = "# callgrind format\npositions: instr line\nevents: Ir\n"
LINES_PER_FUNCTION = 40


def function_records(functions: int) -> tuple[list[str], int]:
    """Function n calls functions 2n + 1 and 2n + 2."""
    rng = random.Random(1)
    inclusive = [0] * functions
    records = []
    for index in reversed(range(functions)):
        costs = [rng.randrange(1, 10 ** rng.randint(1, 6)) for _ in range(LINES_PER_FUNCTION)]
        lines = [f"fl=module{index % 50}.c", f"fn=function{index}", f"{0x1000 * (index + 1):#x} {100 * index + 1} 0"]
        lines += [f"+{rng.randint(1, 9)} {rng.choice(('*', '+1', '+2'))} {cost}" for cost in costs]
        inclusive[index] = sum(costs)
        for callee in range(2 * index + 1, min(2 * index + 3, functions)):
            lines += [f"cfi=module{callee % 50}.c", f"cfn=function{callee}"]
            lines += [f"calls=1 {0x1000 * (callee + 1):#x} {100 * callee + 1}", f"* * {inclusive[callee]}"]
            inclusive[index] += inclusive[callee]
        records.append("\n".join(lines) + "\n\n")
    return records, inclusive[0]


def write_distinct(path: Path, functions: int) -> int:
    records, total = function_records(functions)
    path.write_text(HEADER + "".join(records))
    return total


def write_repetitive(path: Path, size: int) -> int:
    """The records of 500 functions, again and again in changing order, as from a tool that writes every call."""
    records, total = function_records(500)
    rounds = round(size / sum(map(len, records)))
    rng = random.Random(2)
    with path.open("w") as file:
        file.write(HEADER)
        for _ in range(rounds):
            rng.shuffle(records)
            file.write("".join(records))
    return rounds * total


def write_samples(path: Path, samples: int, threads: int = 8, functions: int = 5000, stacks: int = 100_000) -> None:
    """As `perf script` prints them, at 1 kHz in each thread. Each stack is an earlier one with a further call."""
    rng = random.Random(3)
    texts = ["\t1000 main (/app)\n"]
    while len(texts) < stacks:
        function = int(functions ** rng.random())
        texts.append(f"\t{0x1000 * (function + 1):x} function{function} (/app)\n{rng.choice(texts)}")
    with path.open("w") as file:
        for index in range(samples):
            tick, thread = divmod(index, threads)
            seconds = 1 + tick / 1000 + rng.random() / 2000
            stack = texts[int(stacks * rng.random() ** 3)]
            file.write(f"app 100/{100 + thread} {seconds:.6f}: 1000000 cpu-clock:\n{stack}\n")


def write_deep_stack(path: Path, depth: int) -> None:
    """Folded stacks, with a cost at every thousandth level."""
    frames = [f"level{level}" for level in range(depth)]
    path.write_text("".join(f"{';'.join(frames[:end])} {end}\n" for end in range(depth, 0, -1000)))

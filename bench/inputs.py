"""The workloads' generated inputs, the same on every machine."""

import random
from pathlib import Path


def prose(rng: random.Random) -> str:
    """Made-up words with the frequencies of a natural language, for the compressors."""
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(20000)]
    weights = [1 / (rank + 1) for rank in range(len(words))]
    return " ".join(rng.choices(words, weights, k=1_500_000))


def c_function(rng: random.Random, index: int) -> str:
    a, b, c = (rng.randint(2, 90) for _ in range(3))
    tail = f"f{rng.randrange(index)}(v, n - 1, w)" if index else "0"
    return (
        f"long f{index}(long *v, int n, double *w) {{ long s = {a};\n"
        f"  for (int i = 0; i < n; i++) {{ switch (v[i] % {b}) {{ case 0: s += v[i] * {c}; break;\n"
        f"    case 1: s ^= v[i] >> 3; w[i] *= {a}.5; break;"
        f" default: for (int j = 0; j < i; j++) s -= v[j] / {c}; }} }}\n"
        f"  return s > {c} ? s + {tail} : s; }}\n"
    )


def write_inputs(folder: Path) -> None:
    rng = random.Random(1)
    text = prose(rng)
    (folder / "large.txt").write_text(text)
    (folder / "small.txt").write_text(text[:1_800_000])
    (folder / "unit.i").write_text("".join(c_function(rng, index) for index in range(130)))

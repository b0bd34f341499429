"""The tables that tacho annotate prints, read by the places of their columns."""

import itertools
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from commands import run, tacho
from programs import SOURCES

SOURCE = SOURCES / "annotated.c"


def line_of(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1) if f"/* {mark} */" in text)


def build_copy(*flags, folder="project", content=None):
    """Builds a copy of the source, which the test may then change."""
    source = Path(folder, "src", SOURCE.name).absolute()
    source.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(SOURCE, source)
    if content:
        source.write_bytes(content)
    program = source.parent.parent / "annotated"
    run("gcc", "-g", "-O0", *flags, source, "-o", program)
    return program, source


def counted(program, *arguments, **options):
    tacho("count", "-q", "-o", "run.tacho", program, *arguments, **options)
    return "run.tacho"


def number(cell):
    digits = cell.strip("()% s").replace(",", "")
    return 0 if cell == "never" else None if not digits else float(digits) if "." in digits else int(digits)


@dataclass
class Row:
    cost: int | float | None
    percent: float | None
    runs: int | None
    text: str
    calls: dict = field(default_factory=dict)


def rows_under(output, heading):
    """The rows of the first table whose heading has this text, by line or by address."""
    section = next(part for part in output.split("\n== ")[1:] if heading in part.splitlines()[0])
    lines = section.split("\n\n")[0].splitlines()
    start = next(index for index, line in enumerate(lines) if line.endswith((" Line", " Address")))
    titles = list(re.finditer(r"Self \S+|\S+", lines[start]))
    edges = [0, *(title.end() for title in titles)]
    rows, last = {}, None
    for line in lines[start + 1 :]:
        cells = [line[left:right].strip() for left, right in itertools.pairwise(edges)]
        if "never ran" in line:
            continue
        row = Row(
            number(cells[0]), number(cells[1]), number(cells[2]) if len(cells) > 3 else None, line[edges[-1] + 2 :]
        )
        if cells[-1].isalnum():
            last = rows[int(cells[-1], 16 if titles[-1][0] == "Address" else 10)] = row
        elif cells[0]:
            last.calls[row.text.partition("=> ")[2]] = row
    return rows


def annotate(*arguments, **options):
    return tacho("annotate", *arguments, **options).stdout


def source_rows(*arguments, **options):
    return rows_under(annotate("--context", "all", *arguments, **options), SOURCE.name)

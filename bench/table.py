"""Printing figures in columns, a row at a time."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    headings: tuple[str, ...]

    def print_headings(self) -> None:
        self.print_row("", *self.headings)

    def print_row(self, name: str, *cells: str) -> None:
        padded = (cell.rjust(len(heading)) for cell, heading in zip(cells, self.headings, strict=False))
        print(name.ljust(14), *padded, sep="  ", flush=True)


def figure(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"

"""`tacho view`: the size of its page, and how soon Chromium shows it and answers a click."""

import json
from dataclasses import dataclass
from pathlib import Path

from measure import timed_run
from suite import Workload
from synthetic import write_deep_stack, write_samples
from table import Table, figure

PAGES = Table(("write s", "page MB", "usable s", "select ms", "worst select ms", "worst pane ms", "worst option ms"))
STOPWATCH = Path(__file__).resolve().parent.parent / "viewer" / "tests" / "stopwatch.js"


@dataclass(frozen=True)
class Bench:
    tacho: Path
    folder: Path
    repeats: int


def print_page(bench: Bench, name: str, profile: Path) -> None:
    page = profile.with_suffix(".html")
    command = (str(bench.tacho), "view", "-o", str(page), str(profile))
    with (bench.folder / "view.log").open("wb") as log:
        writing = timed_run(command, bench.folder, log).seconds
    runs = [
        json.loads(timed_run(("node", str(STOPWATCH), str(page)), bench.folder).output) for _ in range(bench.repeats)
    ]

    def best(kind: str) -> dict[str, float]:
        return {pane: min(run[kind][pane] for run in runs) for pane in runs[0][kind]}

    def worst(times: dict[str, float]) -> str:
        pane = max(times, key=times.__getitem__)
        return f"{times[pane]:.0f} {pane}"

    selecting = best("select")
    PAGES.print_row(
        name,
        figure(writing, 2),
        figure(page.stat().st_size / 1e6, 1),
        figure(min(run["usable"] for run in runs) / 1000, 2),
        figure(sorted(selecting.values())[len(selecting) // 2], 0),
        worst(selecting),
        worst(best("open")),
        worst(best("control")),
    )


def print_view_table(bench: Bench, workload: Workload) -> None:
    counted, sampled = bench.folder / "view-count.tacho", bench.folder / "view-samples.tacho"
    script, deep = bench.folder / "view-samples.perf", bench.folder / "view-deep.folded"
    timed_run((str(bench.tacho), "count", "-q", "-o", str(counted), *workload.command), bench.folder)
    try:
        write_samples(script, 1_000_000)
        timed_run((str(bench.tacho), "merge", "-o", str(sampled), str(script)), bench.folder)
    finally:
        script.unlink(missing_ok=True)
    write_deep_stack(deep, 10_000)

    print("\ntacho view, in headless Chromium at 1280x720")
    PAGES.print_headings()
    print_page(bench, f"{workload.name} count", counted)
    print_page(bench, "1M samples", sampled)
    print_page(bench, "10,000 deep", deep)
    print(f"Browser times: best of {bench.repeats}, up to the end of the frame that shows the result.")
    print("Usable: from opening the file to a drawn function list and overview.")
    print("Select: a click on a function, as the median of five in each pane; for the median pane, and the worst.")
    print("Pane: the first click on a pane's tab.")
    print("Option: a click on each of a pane's options, and on a thread to filter to it and back.")

"""Judging what a run under a fault has printed and left."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faults import Conditions
from job import PATIENCE_SECONDS, Job, require

OWN_FAILURE = 125
PROFILE = "run.tacho"


@dataclass
class Verdict:
    tacho: Path
    collector: str
    conditions: Conditions
    native: list[str]
    job: Job
    status: int

    def reach(self) -> str:
        """Says how the round went, or raises RoundFailedError."""
        messages = self.job.messages()
        require("Sanitizer" not in messages and "internal error" not in messages, "tacho has a fault")
        # The first line is the pid.
        output = self.job.lines()[1:]
        require(output == self.native[: len(output)], f"the output differs: {output}, natively {self.native}")
        reports = {path.name: self.read(path) for path in self.files()}
        if self.conditions.fatal_signal and self.status == -self.conditions.fatal_signal:
            return self.after_signal(output == self.native, reports.get(PROFILE))
        if self.status == OWN_FAILURE and not self.job.lines() and not reports:
            require(self.conditions.limits or self.conditions.lacks_room, "it was refused for no reason")
            require(
                re.search("ulimit|No space|File too large|Too many open files", messages),
                "the refusal does not name the cause",
            )
            return "refused, with the cause"
        if self.status and self.conditions.limits and re.search("(ended early|could not start).*ulimit", messages):
            return "ended by the limit, with the cause"
        require(output == self.native, f"the output ends early, with status {self.status}")
        if self.status == OWN_FAILURE and self.conditions.lacks_room:
            return self.after_full_disk(reports)
        require(self.status == 0, f"the status is {self.status}")
        require(list(reports) == [PROFILE], f"the files are {list(reports)}")
        self.check_whole(reports[PROFILE])
        return self.check_calls(reports[PROFILE])

    def files(self) -> set[Path]:
        found = {*self.conditions.output_folder.iterdir(), *self.conditions.scratch_folder.iterdir()}
        for path in found:
            is_announced = self.conditions.lacks_room and path.name in self.job.messages()
            require(path.name == PROFILE or is_announced, f"{path.name} is left behind")
        return found

    def read(self, path: Path) -> Any:
        """None for a file that tacho was killed before beginning."""
        if self.conditions.kills_tacho and not self.job.lines() and not path.stat().st_size:
            return None
        command = [str(self.tacho), "report", "--json", str(path)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=False)
        require(result.returncode == 0, f"{path.name} is unreadable: {result.stderr}")
        return json.loads(result.stdout)

    def after_signal(self, has_finished: bool, report: Any) -> str:
        if not self.job.lines():
            return "killed before the program's first line"
        require(report, "there is no profile")
        if not self.conditions.kills_tacho:
            self.check_whole(report)
        require(has_finished or not self.conditions.spares_program, "the program did not outlive tacho")
        return "killed, with a profile"

    def after_full_disk(self, reports: dict[str, Any]) -> str:
        require(re.search("No space|File too large", self.job.messages()), "the message does not name the cause")
        rescued = [report for name, report in reports.items() if name != PROFILE]
        if not rescued:
            conditions = self.conditions
            require(conditions.limits or conditions.scratch_folder == conditions.output_folder, "nothing was rescued")
            return "no room anywhere, with the cause"
        self.check_whole(rescued[0])
        self.check_calls(rescued[0])
        return "rescued"

    @staticmethod
    def check_whole(report: Any) -> None:
        for warning in report["warnings"]:
            require(not re.search("cut short|tacho was killed|tacho has a fault", warning), warning)

    def check_calls(self, report: Any) -> str:
        if "count" not in self.collector and "--calls" not in self.collector:
            found, true = report["totals"]["cpu"], report["sampling"]["kernel_total_cpu"]
            require(abs(found - true) < 30e6 + true / 4, f"the profile has {found} ns of CPU time, of {true}")
            return "whole"
        calls = sum(row["calls"] or 0 for row in report["rows"] if row["name"] == "unit")
        if calls == int(self.native[-1]):
            return "whole"
        doubts = "\n".join(report["warnings"])
        is_explained = self.conditions.limits and re.search("not counted|ran natively|no names", doubts)
        require(is_explained, f"{calls} calls were counted, of {self.native[-1]}")
        return "partly counted, with a warning"

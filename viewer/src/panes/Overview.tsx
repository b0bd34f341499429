import type { JSX } from "preact";
import { formatCost } from "../format";
import { teamTimeOf } from "../model/openmp";
import { HottestFunctions, HottestPath, Libraries, Threads } from "../overview/Hottest";
import { LargestLoss } from "../overview/LargestLoss";
import { Misses } from "../overview/Misses";
import { Raised } from "../overview/Raised";
import { Headlines, Run, Usages } from "../overview/Run";
import { States, WaitSites } from "../overview/Waiting";
import { Notice } from "../parts/Notice";
import { chooseEvent } from "../shell/actions";
import { doubts, facts, isFiltered, measure, pane, scope } from "../state";
import "./Overview.css";

export function Overview(): JSX.Element {
  const { mostlyWaited } = facts.value;
  const { event, whole } = measure.value;
  const costWidth = `max(${formatCost(measure.value, whole).length + 1}ch, 22%)`;
  return (
    <div class="overview" style={{ "--cost-width": costWidth }}>
      {doubts.value.map((warning) => (
        <Notice key={warning} kind="doubt">
          {warning}
        </Notice>
      ))}
      {mostlyWaited && event.name === "cpu" && (
        <Notice kind="doubt" title="Mostly waiting">
          CPU time explains little of this run.{" "}
          <button class="link" onClick={() => chooseEvent("wall")}>
            Show wall time
          </button>
        </Notice>
      )}
      <Headlines />
      {teamTimeOf(scope.value).whole.total > 0 && (
        <section class="card finding" aria-label="OpenMP">
          <h3>OpenMP</h3>
          <p>
            <LargestLoss />
          </p>
          <button onClick={() => pane.go("openmp")}>All losses</button>
        </section>
      )}
      {!whole && (
        <Notice kind="empty">
          {isFiltered.value ? `No ${event.name} passes the filters.` : `The profile has no ${event.name}.`}
        </Notice>
      )}
      <div class="cards">
        <Raised />
        {whole > 0 && <HottestFunctions />}
        <HottestPath />
        <Misses />
        <States />
        <WaitSites />
        <Libraries />
        <Threads />
        <Usages />
        <Run />
      </div>
    </div>
  );
}

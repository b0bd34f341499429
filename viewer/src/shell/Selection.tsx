import type { JSX } from "preact";
import { describeCost, formatCost, formatCount } from "../format";
import { placeLabel } from "../labels";
import { baseName, objectPath, sourcePath } from "../model/profile";
import { FunctionName } from "../parts/FunctionName";
import { measure, profile, scope, selected } from "../state";

function Figure({ label, text, hint }: { label: string; text: string; hint?: string }): JSX.Element {
  return (
    <div class="selection-figure" title={hint}>
      <strong>{text}</strong>
      <span>{label}</span>
    </div>
  );
}

/** The selected function, above the panes that are about it. */
export function Selection(): JSX.Element {
  const [shown, id, costs] = [profile.value, selected.value, measure.value];
  const calls = scope.value.calls()[id];
  const places = [
    placeLabel(shown, shown.functions.file[id], shown.functions.line[id]),
    baseName(objectPath(shown, id)),
  ];
  return (
    <div class="selection">
      <div class="selection-name">
        <h2>
          <FunctionName profile={shown} id={id} />
        </h2>
        <p class="clipped" title={`${sourcePath(shown, id)}\n${objectPath(shown, id)}`.trim()}>
          {places.filter(Boolean).join(" · ")}
        </p>
      </div>
      <Figure label="self" text={formatCost(costs, costs.self[id])} hint={describeCost(costs, costs.self[id])} />
      <Figure
        label="inclusive"
        text={formatCost(costs, costs.inclusive[id])}
        hint={describeCost(costs, costs.inclusive[id])}
      />
      {!Number.isNaN(calls) && <Figure label={calls === 1 ? "call" : "calls"} text={formatCount(calls)} />}
    </div>
  );
}

import type { JSX } from "preact";
import { describeCost, formatCount, hueOf } from "../format";
import type { Edge, Measure } from "../model/measure";
import { functionName } from "../model/profile";
import { select } from "../state";
import { shapesOf } from "./arrows";
import { type Arrow, type Box, FONT_FAMILY, type Layout } from "./layout";

function describeEdge(measure: Measure, { caller, callee, calls, cost }: Edge): string {
  return [
    `${functionName(measure.profile, caller)} → ${functionName(measure.profile, callee)}`,
    ...(Number.isNaN(calls) ? [] : [`Calls: ${formatCount(calls)}`]),
    cost ? describeCost(measure, cost) : "No cost: that of a recursive call is in the outermost one",
  ].join("\n");
}

function CallArrow({ measure, arrow, layout }: { measure: Measure; arrow: Arrow; layout: Layout }): JSX.Element {
  const share = Math.min(1, Math.abs(arrow.edge.cost / measure.inclusive[layout.boxes[0].functionId])) || 0;
  const thickness = 1 + 3 * share;
  const { line, head } = shapesOf(layout, arrow, thickness);
  return (
    <g class={`graph-edge ${arrow.edge.cost ? "" : "recursive"}`}>
      <title>{describeEdge(measure, arrow.edge)}</title>
      <path class="line" d={line} stroke-width={thickness} />
      <path class="head" d={head} />
    </g>
  );
}

function ArrowLabel({ measure, arrow }: { measure: Measure; arrow: Arrow }): JSX.Element {
  const { edge, x, y, width, height } = arrow;
  return (
    <g class="graph-label" data-caller={edge.caller} data-callee={edge.callee}>
      <title>{describeEdge(measure, edge)}</title>
      <rect x={x - width / 2} y={y - height / 2} width={width} height={height} rx={4} />
      <text x={x} y={y + 4}>
        {arrow.label}
      </text>
    </g>
  );
}

function FunctionBox({ measure, box, isChosen }: { measure: Measure; box: Box; isChosen: boolean }): JSX.Element {
  const { functionId, width, height } = box;
  const barWidth = (cost: number): number => (width - 16) * Math.min(1, Math.abs(cost) / measure.whole || 0);
  return (
    <g
      class={`graph-node ${isChosen ? "chosen" : ""}`}
      style={{ "--hue": hueOf(measure.profile, functionId) }}
      transform={`translate(${box.x - width / 2} ${box.y - height / 2})`}
      role="button"
      tabindex={0}
      data-function={functionId}
      onClick={() => select(functionId)}
      onKeyDown={(event) => {
        if (event.key !== "Enter") return;
        event.currentTarget.closest<HTMLElement>(".graph-surface")?.focus();
        select(functionId);
      }}
    >
      <title>
        {`${functionName(measure.profile, functionId)}\nInclusive: ${describeCost(measure, measure.inclusive[functionId])}\nSelf: ${describeCost(measure, measure.self[functionId])}`}
      </title>
      <rect class="frame" width={width} height={height} rx={6} />
      <rect class="track" x={8} y={height - 7} width={width - 16} height={3} />
      <rect class="inclusive" x={8} y={height - 7} width={barWidth(measure.inclusive[functionId])} height={3} />
      <rect class="self" x={8} y={height - 7} width={barWidth(measure.self[functionId])} height={3} />
      <text class="name" x={width / 2} y={16}>
        {box.name}
      </text>
      <text class="figures" x={width / 2} y={31}>
        {box.figures}
      </text>
    </g>
  );
}

export function Drawing({ measure, layout }: { measure: Measure; layout: Layout }): JSX.Element {
  return (
    <g class="graph-drawing" font-family={FONT_FAMILY}>
      {layout.arrows.map((arrow) => (
        <CallArrow measure={measure} arrow={arrow} layout={layout} />
      ))}
      {layout.arrows.map((arrow) => (
        <ArrowLabel measure={measure} arrow={arrow} />
      ))}
      {layout.boxes.map((box, index) => (
        <FunctionBox key={box.functionId} measure={measure} box={box} isChosen={!index} />
      ))}
    </g>
  );
}

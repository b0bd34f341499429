import type { JSX } from "preact";
import { describeCost, formatCount, hueOf } from "../format";
import type { Measure } from "../model/measure";
import { functionName } from "../model/profile";
import { select } from "../state";
import { type Arrow, type Box, FONT_FAMILY, type Layout, type Point } from "./layout";

const HEAD = 8;

/** A smooth line that stops short of its end, and the arrowhead that finishes it. */
function shapesOf(points: Point[], thickness: number): { line: string; head: string } {
  const [before, tip] = points.slice(-2);
  const length = Math.hypot(tip.x - before.x, tip.y - before.y) || 1;
  const along = { x: (tip.x - before.x) / length, y: (tip.y - before.y) / length };
  const base = { x: tip.x - along.x * HEAD, y: tip.y - along.y * HEAD };
  const bends = points.slice(1, -1).map(({ x, y }, index, inner) => {
    const next = inner[index + 1];
    return `Q${x} ${y} ${next ? `${(x + next.x) / 2} ${(y + next.y) / 2}` : `${base.x} ${base.y}`}`;
  });
  const half = 3 + thickness / 2;
  return {
    line: `M${points[0].x} ${points[0].y}${bends.join("")}L${base.x} ${base.y}`,
    head: `M${tip.x} ${tip.y}L${base.x - along.y * half} ${base.y + along.x * half}l${2 * along.y * half} ${-2 * along.x * half}z`,
  };
}

/** An arrow from a function to itself: a loop on the box's right, in the room that the layout left. */
function loopOf({ x, y, width }: Box): Point[] {
  const side = x + width / 2;
  return [
    { x: side, y: y - 10 },
    { x: side + 22, y: y - 14 },
    { x: side + 22, y: y + 14 },
    { x: side, y: y + 10 },
  ];
}

function CallArrow({ measure, arrow, layout }: { measure: Measure; arrow: Arrow; layout: Layout }): JSX.Element {
  const { caller, callee, calls, cost } = arrow.edge;
  const share = Math.min(1, Math.abs(cost / measure.inclusive[layout.boxes[0].functionId])) || 0;
  const thickness = 1 + 3.5 * share;
  const looped = caller === callee ? layout.boxes.find(({ functionId }) => functionId === caller) : undefined;
  const points = looped ? loopOf(looped) : arrow.points;
  const { line, head } = shapesOf(points, thickness);
  return (
    <g class={`graph-edge ${cost ? "" : "recursive"}`} data-caller={caller} data-callee={callee}>
      <title>
        {`${functionName(measure.profile, caller)} → ${functionName(measure.profile, callee)}\n`}
        {Number.isNaN(calls) ? "" : `Calls: ${formatCount(calls)}\n`}
        {cost ? describeCost(measure, cost) : "No cost of its own: a recursive call's is in the outermost one"}
      </title>
      <path class="line" d={line} stroke-width={thickness} />
      <path class="head" d={head} />
      <text
        x={looped ? points[1].x + 3 : arrow.x}
        y={(looped ?? arrow).y + 4}
        text-anchor={looped ? "start" : "middle"}
      >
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
      onKeyDown={(event) => event.key === "Enter" && select(functionId)}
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
      {layout.boxes.map((box, index) => (
        <FunctionBox key={box.functionId} measure={measure} box={box} isChosen={!index} />
      ))}
    </g>
  );
}

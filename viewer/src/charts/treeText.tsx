// What the flame graph, the treemaps and the call tree say in words.
import type { JSX } from "preact";
import { describeCost, formatShare } from "../format";
import { wholeLabel } from "../labels";
import type { Direction, Measure } from "../model/measure";
import { baseName, objectPath, sourcePath } from "../model/profile";
import { EVERYTHING, selfCost, type TreeNode } from "../model/tree";
import { Notice } from "../parts/Notice";
import { isFiltered } from "../state";
import { fullName, labelOf } from "./boxes";
import "./charts.css";

export function denominatorOf(measure: Measure): string {
  return `100% = ${wholeLabel(measure)}`;
}

/** Nothing for a tree that is exact. */
export function EstimateNotice({ measure }: { measure: Measure }): JSX.Element | null {
  if (measure.hasStacks) return null;
  if (!measure.profile.calls.length)
    return (
      <Notice kind="doubt" title="No calls">
        This profile has only self costs. <code>tacho record</code> collects stacks, and <code>tacho count</code> calls.
      </Notice>
    );
  return (
    <Notice kind="estimate">
      Drawn from calls, not stacks: a function's cost is divided alike on every path. <code>tacho record</code> collects
      stacks.
    </Notice>
  );
}

export function NoCost({ measure }: { measure: Measure }): JSX.Element {
  return (
    <Notice kind="empty" title={`No ${measure.event.name} to draw`}>
      {isFiltered.value ? (
        "Nothing with a cost passes the filters. Clear one, or choose another event."
      ) : (
        <>
          Choose another event. For a very short run, <code>tacho record -F 10000</code> takes more samples, and{" "}
          <code>tacho count</code> misses nothing.
        </>
      )}
    </Notice>
  );
}

interface NodeProps {
  measure: Measure;
  node: TreeNode;
  direction: Direction;
}

/** The lines of a tooltip. */
export function NodeFacts({ measure, node, direction }: NodeProps): JSX.Element {
  const { profile } = measure;
  const { cost, functionId, parent } = node;
  const paths = functionId === EVERYTHING ? [] : [sourcePath(profile, functionId), objectPath(profile, functionId)];
  const own = direction === "callees" ? selfCost(measure, node) : 0;
  return (
    <>
      <strong>{fullName(profile, functionId)}</strong>
      <div class="muted">{paths.filter(Boolean).map(baseName).join(" · ")}</div>
      <div>
        {describeCost(measure, cost)}
        {!measure.hasStacks && node.depth > 1 && " (estimate)"}
      </div>
      {parent && parent.functionId !== EVERYTHING && (
        <div>
          {formatShare(cost, parent.cost)} of {labelOf(profile, parent.functionId)[1]}
          {direction === "callers" && ", which it calls"}
        </div>
      )}
      {own > 0 && <div>Self: {describeCost(measure, own)}</div>}
    </>
  );
}

/** The box that the keyboard is on, in one line that a screen reader says aloud. */
export function NodeStatus({ measure, node }: { measure: Measure; node: TreeNode }): JSX.Element {
  return (
    <span class="chart-status" role="status" data-cost={node.cost}>
      <strong class="clipped">{labelOf(measure.profile, node.functionId).join("")}</strong>
      <span>{describeCost(measure, node.cost)}</span>
    </span>
  );
}

// A function's transitive callers and callees, with the cost that it shares with each. Exact only from stacks.
import type { Direction, Measure } from "./measure";
import { stacksOf } from "./stacks";
import { divideCost } from "./tree";

export interface Relative {
  functionId: number;
  cost: number;
  /** The fewest calls between the two. */
  distance: number;
}

type Add = (functionId: number, cost: number, distance: number) => void;

/** An estimate stops dividing shares smaller than this. */
const LEAST_SHARE = 1e-4;

function addSampledCallees(measure: Measure, functionId: number, add: Add): void {
  const stacks = stacksOf(measure.profile);
  const tops = stacks.byFunction.get(functionId).filter((node) => stacks.isOutermost[node]);
  stacks.walkBelow(tops, (node, depth, isFirst) => {
    const cost = measure.nodeInclusive[node];
    if (cost) add(stacks.functionOf[node], isFirst ? cost : 0, depth);
  });
}

function addSampledCallers(measure: Measure, functionId: number, add: Add): void {
  const { functionOf, isOutermost, parent } = stacksOf(measure.profile);
  const below = new Float64Array(parent.length);
  const distance = new Float64Array(parent.length).fill(Infinity);
  for (let node = parent.length - 1; node > 0; node--) {
    if (below[node]) add(functionOf[node], isOutermost[node] ? below[node] : 0, distance[node]);
    const isChosen = functionOf[node] === functionId;
    const cost = isChosen ? measure.nodeInclusive[node] : below[node];
    below[parent[node]] += cost;
    if (cost) distance[parent[node]] = Math.min(distance[parent[node]], isChosen ? 1 : distance[node] + 1);
  }
}

function addEstimates(measure: Measure, functionId: number, direction: Direction, add: Add): void {
  const whole = measure.inclusive[functionId];
  const isOnPath = new Uint8Array(measure.inclusive.length);
  const path: number[] = [];
  const pending = whole > 0 ? [{ functionId, cost: whole, depth: 0 }] : [];
  for (let step = pending.pop(); step; step = pending.pop()) {
    for (const id of path.splice(step.depth)) isOnPath[id] = 0;
    isOnPath[step.functionId] = 1;
    const depth = path.push(step.functionId);
    divideCost(
      measure,
      step,
      direction,
      (id) => isOnPath[id] === 1,
      (id, cost) => {
        add(id, cost, depth);
        if (cost >= whole * LEAST_SHARE) pending.push({ functionId: id, cost, depth });
      },
    );
  }
}

/** The costliest first. */
export function relativesOf(measure: Measure, functionId: number, direction: Direction): Relative[] {
  const relatives = new Map<number, Relative>();
  const add: Add = (id, cost, distance) => {
    let relative = relatives.get(id);
    if (!relative) relatives.set(id, (relative = { functionId: id, cost: 0, distance }));
    relative.cost = Math.min(relative.cost + cost, measure.inclusive[id]);
    relative.distance = Math.min(relative.distance, distance);
  };
  if (!measure.hasStacks) addEstimates(measure, functionId, direction, add);
  else (direction === "callees" ? addSampledCallees : addSampledCallers)(measure, functionId, add);
  relatives.delete(functionId);
  return [...relatives.values()].sort((left, right) => right.cost - left.cost || left.distance - right.distance);
}

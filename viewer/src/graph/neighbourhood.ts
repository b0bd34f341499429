// The functions around a chosen one that are worth drawing, found from the costliest outward.
import type { Direction, Edge, Measure } from "../model/measure";

/** More than these can be neither read nor laid out at once. */
const MOST_NODES = 30;
const MOST_EDGES = 45;

export interface Limits extends Record<Direction, number> {
  /** Of the chosen function's inclusive cost. */
  leastShare: number;
}

export interface Neighbourhood {
  functions: number[];
  edges: Edge[];
  /** The limits allow more functions, or more calls between these, than there was room for. */
  isCut: boolean;
}

interface Step {
  edge: Edge;
  direction: Direction;
  depth: number;
  /** How much of the edge's cost is likely to be shared with the chosen function. */
  shared: number;
}

export function neighbourhoodOf(measure: Measure, centre: number, limits: Limits): Neighbourhood {
  const least = Math.abs(measure.inclusive[centre]) * limits.leastShare;
  const functions = new Set([centre]);
  const edges = new Map<string, Edge>();
  const keyOf = (edge: Edge): string => `${edge.caller} ${edge.callee}`;
  const expanded = { callers: new Set<number>(), callees: new Set<number>() };
  const costless: Edge[] = [];
  const pending: Step[] = [];
  const expand = (id: number, direction: Direction, depth: number, shared: number): void => {
    if (depth >= limits[direction] || expanded[direction].has(id)) return;
    expanded[direction].add(id);
    const share = Math.min(1, shared / Math.abs(measure.inclusive[id])) || 0;
    for (const edge of measure.edges(id, direction)) {
      const part = Math.abs(edge.cost) * share;
      if (!edge.cost) costless.push(edge);
      if (part >= least) pending.push({ edge, direction, depth: depth + 1, shared: part });
    }
    pending.sort((left, right) => left.shared - right.shared || right.depth - left.depth);
  };
  expand(centre, "callers", 0, Infinity);
  expand(centre, "callees", 0, Infinity);

  let isCut = false;
  for (let step = pending.pop(); step; step = pending.pop()) {
    const id = step.direction === "callers" ? step.edge.caller : step.edge.callee;
    if (edges.size >= MOST_EDGES || (functions.size >= MOST_NODES && !functions.has(id))) {
      isCut = true;
      continue;
    }
    functions.add(id);
    edges.set(keyOf(step.edge), step.edge);
    expand(id, step.direction, step.depth, step.shared);
  }
  // A recursive call has no cost of its own, so no limit on cost would let it in.
  for (const edge of costless) {
    if (!functions.has(edge.caller) || !functions.has(edge.callee) || edges.has(keyOf(edge))) continue;
    if (edges.size < MOST_EDGES) edges.set(keyOf(edge), edge);
    else isCut = true;
  }
  return { functions: [...functions], edges: [...edges.values()], isCut };
}

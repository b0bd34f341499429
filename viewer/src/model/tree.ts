// Call trees by function, grown only where they are looked at. From stacks they are exact. From edges they are
// estimates, which divide a function's cost among its callers in the same proportions on every path.
import { type Direction, type Measure, relativeOf } from "./measure";
import { lazy, memo } from "./memo";
import type { Profile } from "./profile";
import { stacksOf } from "./stacks";

/** The function of a root that stands for the whole profile. */
export const EVERYTHING = -1;

/** A smaller share of a cost is only the error of adding. */
const ROUNDING = 1e-12;

export interface TreeNode {
  functionId: number;
  parent: TreeNode | null;
  depth: number;
  cost: number;
  /** The costliest first. What they leave of the cost is the node's own, or in an inverted tree has no caller. */
  children: () => TreeNode[];
}

function createNode(
  functionId: number,
  parent: TreeNode | null,
  cost: number,
  grow: (node: TreeNode) => TreeNode[],
): TreeNode {
  const node: TreeNode = {
    functionId,
    parent,
    depth: parent ? parent.depth + 1 : 0,
    cost,
    children: lazy(() => costliestFirst(grow(node))),
  };
  return node;
}

function costliestFirst(nodes: TreeNode[]): TreeNode[] {
  return nodes.filter((node) => node.cost > 0).sort((left, right) => right.cost - left.cost);
}

/** Stack nodes, each with the cost that it brings. Siblings have stretches of the same arrays. */
interface Members {
  nodes: ArrayLike<number>;
  costs: ArrayLike<number>;
  start: number;
  end: number;
}

/** Room to work in, by stack node and by function. `place` and `size` are all zeros between uses. */
const scratchOf = memo(({ nodes, functions }: Profile) => ({
  nodes: new Uint32Array(nodes.length),
  costs: new Float64Array(nodes.length),
  place: new Uint32Array(nodes.length),
  size: new Uint32Array(functions.length),
}));

/** The members' children or parents, each once. Valid until the next call. */
function stepFrom(measure: Measure, members: Members, direction: Direction): Members {
  const { children, parent } = stacksOf(measure.profile);
  const { nodes, costs, place } = scratchOf(measure.profile);
  let count = 0;
  for (let index = members.start; index < members.end; index++) {
    const node = members.nodes[index];
    if (direction === "callees") {
      for (let at = children.starts[node]; at < children.starts[node + 1]; at++) {
        nodes[count] = children.rows[at];
        costs[count++] = measure.nodeInclusive[children.rows[at]];
      }
    } else if (place[parent[node]]) {
      costs[place[parent[node]] - 1] += members.costs[index];
    } else {
      nodes[count] = parent[node];
      costs[count] = members.costs[index];
      place[parent[node]] = ++count;
    }
  }
  for (let index = 0; index < count; index++) place[nodes[index]] = 0;
  return { nodes, costs, start: 0, end: count };
}

/** A counting sort, since the first level of an inverted tree can have a million members. */
function groupByFunction(measure: Measure, parent: TreeNode, direction: Direction, members: Members): TreeNode[] {
  const { functionOf } = stacksOf(measure.profile);
  const { size } = scratchOf(measure.profile);
  const functionIds: number[] = [];
  for (let index = members.start; index < members.end; index++) {
    const node = members.nodes[index];
    if (node && members.costs[index] && !size[functionOf[node]]++) functionIds.push(functionOf[node]);
  }
  let count = 0;
  for (const id of functionIds) size[id] = count += size[id];
  const nodes = new Uint32Array(count);
  const costs = new Float64Array(count);
  for (let index = members.end - 1; index >= members.start; index--) {
    const node = members.nodes[index];
    if (!node || !members.costs[index]) continue;
    const at = --size[functionOf[node]];
    nodes[at] = node;
    costs[at] = members.costs[index];
  }
  return functionIds.map((id, index) => {
    const start = size[id];
    const end = index + 1 < functionIds.length ? size[functionIds[index + 1]] : count;
    size[id] = 0;
    return exactNode(measure, id, parent, direction, { nodes, costs, start, end });
  });
}

function withInclusiveCosts(measure: Measure, nodes: number[]): Members {
  return { nodes, costs: nodes.map((node) => measure.nodeInclusive[node]), start: 0, end: nodes.length };
}

function exactNode(
  measure: Measure,
  functionId: number,
  parent: TreeNode | null,
  direction: Direction,
  members: Members,
): TreeNode {
  let cost = 0;
  for (let index = members.start; index < members.end; index++) cost += members.costs[index];
  return createNode(functionId, parent, cost, (node) =>
    groupByFunction(measure, node, direction, stepFrom(measure, members, direction)),
  );
}

const everyNodeOf = memo(({ nodes }: Profile) => nodes.parent.map((_parent, node) => node));

function exactRoot(measure: Measure, functionId: number, direction: Direction): TreeNode {
  const stacks = stacksOf(measure.profile);
  if (functionId !== EVERYTHING) {
    const nodes = Array.from(stacks.byFunction.get(functionId)).filter((node) => stacks.isOutermost[node]);
    return exactNode(measure, functionId, null, direction, withInclusiveCosts(measure, nodes));
  }
  if (direction === "callees") return exactNode(measure, EVERYTHING, null, direction, withInclusiveCosts(measure, [0]));
  const leaves = {
    nodes: everyNodeOf(measure.profile),
    costs: measure.nodeSelf,
    start: 0,
    end: measure.nodeSelf.length,
  };
  return createNode(EVERYTHING, null, measure.total, (root) => groupByFunction(measure, root, direction, leaves));
}

/** Estimates how much of a function's cost on one path goes to each callee or caller that is not yet on that path. */
export function divideCost(
  measure: Measure,
  { functionId, cost }: { functionId: number; cost: number },
  direction: Direction,
  isOnPath: (functionId: number) => boolean,
  give: (functionId: number, cost: number) => void,
): void {
  const edges = measure
    .edges(functionId, direction)
    .filter((edge) => edge.cost > 0 && !isOnPath(relativeOf(edge, direction)));
  // Under recursion the edges can add up to more than their function.
  const whole = Math.max(
    measure.inclusive[functionId],
    edges.reduce((sum, edge) => sum + edge.cost, 0),
  );
  for (const edge of edges) give(relativeOf(edge, direction), (cost * edge.cost) / whole);
}

/** One estimated tree. Only a function that has been grown somewhere in it can be on a node's path. */
interface Estimate {
  measure: Measure;
  direction: Direction;
  grown: Set<number>;
}

function estimatedNode(estimate: Estimate, functionId: number, parent: TreeNode | null, cost: number): TreeNode {
  const { measure, direction, grown } = estimate;
  return createNode(functionId, parent, cost, (node) => {
    grown.add(functionId);
    const path = lazy(() => new Set(pathTo(node).map((step) => step.functionId)));
    const children: TreeNode[] = [];
    const isOnPath = (id: number): boolean => grown.has(id) && path().has(id);
    divideCost(measure, node, direction, isOnPath, (id, part) =>
      children.push(estimatedNode(estimate, id, node, part)),
    );
    return children;
  });
}

/** By function: the inclusive cost that no caller accounts for. */
function costsWithoutCaller(measure: Measure): Float64Array {
  const { calls, locations } = measure.profile;
  const costs = measure.inclusive.slice();
  for (let row = 0; row < calls.length; row++) {
    const callee = locations.function[calls.target[row]];
    if (measure.scope.includes(calls, row) && callee !== locations.function[calls.site[row]])
      costs[callee] -= measure.costOf(calls, row);
  }
  return costs;
}

function estimatedRoot(measure: Measure, functionId: number, direction: Direction): TreeNode {
  const estimate = { measure, direction, grown: new Set<number>() };
  if (functionId !== EVERYTHING) return estimatedNode(estimate, functionId, null, measure.inclusive[functionId]);
  return createNode(EVERYTHING, null, measure.total, (root) => {
    const costs = direction === "callees" ? costsWithoutCaller(measure) : measure.self;
    const tops = measure.functions().filter((id) => costs[id] > 0);
    const scale = Math.min(1, measure.whole / tops.reduce((sum, id) => sum + costs[id], 0));
    return tops.map((id) => estimatedNode(estimate, id, root, costs[id] * scale));
  });
}

function createRoot(measure: Measure, functionId: number, direction: Direction): TreeNode {
  return (measure.hasStacks ? exactRoot : estimatedRoot)(measure, functionId, direction);
}

const wholeTreesOf = memo((measure: Measure) => ({
  callees: createRoot(measure, EVERYTHING, "callees"),
  callers: createRoot(measure, EVERYTHING, "callers"),
}));

/** Toward the callers of EVERYTHING is the inverted tree, whose first level is self cost. */
export function treeOf(measure: Measure, functionId: number, direction: Direction): TreeNode {
  return functionId === EVERYTHING ? wholeTreesOf(measure)[direction] : createRoot(measure, functionId, direction);
}

/** From the root to the node, with both. */
export function pathTo(node: TreeNode): TreeNode[] {
  const path: TreeNode[] = [];
  for (let step: TreeNode | null = node; step; step = step.parent) path.push(step);
  return path.reverse();
}

/** Goes down through these functions for as far as the tree has them. */
export function follow(top: TreeNode, functionIds: number[]): TreeNode {
  let node = top;
  for (const id of functionIds) {
    const child = node.children().find(({ functionId }) => functionId === id);
    if (!child) break;
    node = child;
  }
  return node;
}

/** Of a node in a tree of callees. An estimate's children can leave more, since it drops calls that would recurse. */
export function selfCost(measure: Measure, node: TreeNode): number {
  const { cost, functionId } = node;
  if (functionId === EVERYTHING) return 0;
  if (!measure.hasStacks) return (cost * measure.self[functionId]) / measure.inclusive[functionId];
  const rest = node.children().reduce((left, child) => left - child.cost, cost);
  return Math.abs(rest) > cost * ROUNDING ? rest : 0;
}

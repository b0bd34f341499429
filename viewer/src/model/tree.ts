// Call trees by function, grown only where they are looked at. From stacks they are exact. From edges they are
// estimates, which divide a function's cost among its callers in the same proportions on every path.
import type { Edge, Measure } from "./measure";
import { lazy, memo } from "./memo";
import { stacksOf } from "./stacks";

/** The function of a root that stands for the whole profile. */
export const EVERYTHING = -1;

export interface TreeNode {
  functionId: number;
  parent: TreeNode | null;
  depth: number;
  cost: number;
  /** The costliest first. What they leave of the cost is the node's own, or in an inverted tree has no caller. */
  children: () => TreeNode[];
}

export type Direction = "callees" | "callers";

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
    children: lazy(() =>
      grow(node)
        .filter((child) => child.cost > 0)
        .sort((left, right) => right.cost - left.cost),
    ),
  };
  return node;
}

/** Stack nodes of one function, each with the cost that it brings. */
interface Members {
  nodes: number[];
  costs: number[];
}

function groupByFunction(measure: Measure, parent: TreeNode, direction: Direction, members: Members): TreeNode[] {
  const { functionOf } = stacksOf(measure.profile);
  const groups = new Map<number, Members>();
  members.nodes.forEach((node, index) => {
    if (!node || !members.costs[index]) return;
    const group = groups.get(functionOf[node]) ?? { nodes: [], costs: [] };
    groups.set(functionOf[node], group);
    group.nodes.push(node);
    group.costs.push(members.costs[index]);
  });
  return Array.from(groups, ([functionId, group]) => exactNode(measure, functionId, parent, direction, group));
}

function withInclusiveCosts(measure: Measure, nodes: number[]): Members {
  return { nodes, costs: nodes.map((node) => measure.nodeInclusive[node]) };
}

function exactNode(
  measure: Measure,
  functionId: number,
  parent: TreeNode | null,
  direction: Direction,
  members: Members,
): TreeNode {
  const stacks = stacksOf(measure.profile);
  const next = (): Members =>
    direction === "callers"
      ? { nodes: members.nodes.map((node) => stacks.parent[node]), costs: members.costs }
      : withInclusiveCosts(
          measure,
          members.nodes.flatMap((node) => Array.from(stacks.children.get(node))),
        );
  const cost = members.costs.reduce((sum, part) => sum + part, 0);
  return createNode(functionId, parent, cost, (node) => groupByFunction(measure, node, direction, next()));
}

function exactRoot(measure: Measure, functionId: number, direction: Direction): TreeNode {
  const stacks = stacksOf(measure.profile);
  if (functionId !== EVERYTHING) {
    const nodes = Array.from(stacks.byFunction.get(functionId)).filter((node) => stacks.isOutermost[node]);
    return exactNode(measure, functionId, null, direction, withInclusiveCosts(measure, nodes));
  }
  if (direction === "callees") return exactNode(measure, EVERYTHING, null, direction, withInclusiveCosts(measure, [0]));
  const leaves = { nodes: Array.from(measure.nodeSelf.keys()), costs: Array.from(measure.nodeSelf) };
  return createNode(EVERYTHING, null, measure.total, (root) => groupByFunction(measure, root, direction, leaves));
}

const knownEdges = memo<Measure, Record<Direction, Map<number, Edge[]>>>(() => ({
  callees: new Map(),
  callers: new Map(),
}));

function edgesOf(measure: Measure, functionId: number, direction: Direction): Edge[] {
  const known = knownEdges(measure)[direction];
  const edges = known.get(functionId) ?? measure[direction](functionId);
  known.set(functionId, edges);
  return edges;
}

function estimatedNode(
  measure: Measure,
  functionId: number,
  parent: TreeNode | null,
  direction: Direction,
  cost: number,
): TreeNode {
  return createNode(functionId, parent, cost, (node) => {
    const path = new Set<number>();
    for (let step: TreeNode | null = node; step; step = step.parent) path.add(step.functionId);
    const end = direction === "callees" ? "callee" : "caller";
    const edges = edgesOf(measure, functionId, direction).filter((edge) => edge.cost > 0 && !path.has(edge[end]));
    // Under recursion the edges can add up to more than their function.
    const whole = Math.max(
      measure.inclusive[functionId],
      edges.reduce((sum, edge) => sum + edge.cost, 0),
    );
    return edges.map((edge) => estimatedNode(measure, edge[end], node, direction, (cost * edge.cost) / whole));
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
  if (functionId !== EVERYTHING)
    return estimatedNode(measure, functionId, null, direction, measure.inclusive[functionId]);
  return createNode(EVERYTHING, null, measure.total, (root) => {
    const costs = direction === "callees" ? costsWithoutCaller(measure) : measure.self;
    const tops = measure.functions().filter((id) => costs[id] > 0);
    const scale = Math.min(1, measure.whole / tops.reduce((sum, id) => sum + costs[id], 0));
    return tops.map((id) => estimatedNode(measure, id, root, direction, costs[id] * scale));
  });
}

/** Toward the callers of EVERYTHING is the inverted tree, whose first level is self cost. */
export function treeOf(measure: Measure, functionId: number, direction: Direction): TreeNode {
  return (measure.hasStacks ? exactRoot : estimatedRoot)(measure, functionId, direction);
}

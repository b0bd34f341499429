// The cost of a path in two profiles. A function and the compiler's clones of it count as one.
import { lazy } from "./memo";
import type { TreeNode } from "./tree";

export interface Change {
  before: number;
  after: number;
}

/** By function: a number that is equal for those that count as one, in either profile. */
export interface Pairing {
  oldKey: (functionId: number) => number;
  newKey: (functionId: number) => number;
}

interface Pair extends Change {
  below: () => Map<number, Pair>;
}

function childrenByKey(nodes: TreeNode[], keyOf: (functionId: number) => number): Map<number, TreeNode[]> {
  const groups = new Map<number, TreeNode[]>();
  for (const child of nodes.flatMap((node) => node.children())) {
    const group = groups.get(keyOf(child.functionId)) ?? [];
    groups.set(keyOf(child.functionId), group);
    group.push(child);
  }
  return groups;
}

function pairOf(olds: TreeNode[], news: TreeNode[], pairing: Pairing): Pair {
  const sum = (nodes: TreeNode[]): number => nodes.reduce((total, node) => total + node.cost, 0);
  const below = lazy(() => {
    const oldGroups = childrenByKey(olds, pairing.oldKey);
    const newGroups = childrenByKey(news, pairing.newKey);
    return new Map(Array.from(newGroups, ([key, group]) => [key, pairOf(oldGroups.get(key) ?? [], group, pairing)]));
  });
  return { before: sum(olds), after: sum(news), below };
}

/** Gives the change of any node of the new tree. */
export function changesBetween(oldRoot: TreeNode, newRoot: TreeNode, pairing: Pairing): (node: TreeNode) => Change {
  const known = new Map([[newRoot, pairOf([oldRoot], [newRoot], pairing)]]);
  return (node) => {
    const unknown: TreeNode[] = [];
    let step = node;
    for (; !known.has(step) && step.parent; step = step.parent) unknown.push(step);
    let pair = known.get(step) as Pair;
    for (const next of unknown.reverse())
      known.set(next, (pair = pair.below().get(pairing.newKey(next.functionId)) as Pair));
    return pair;
  };
}

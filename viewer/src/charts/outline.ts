// Which nodes of a call tree are open, and the rows that result.
import type { Direction, Measure } from "../model/measure";
import { follow, pathTo, treeOf, type TreeNode } from "../model/tree";

/** The hottest path ends where less than this share of its first step is left, or at this length. */
const LEAST_HOT_SHARE = 0.05;
const LONGEST_HOT_PATH = 200;

export function hottestBelow(top: TreeNode): TreeNode {
  const least = (top.children()[0]?.cost ?? 0) * LEAST_HOT_SHARE;
  let node = top;
  while (node.depth - top.depth < LONGEST_HOT_PATH && node.children()[0]?.cost >= least) node = node.children()[0];
  return node;
}

/** A costly row of a function, found by way of its costliest callers. */
export function findFunction(
  measure: Measure,
  root: TreeNode,
  direction: Direction,
  functionId: number,
): TreeNode | undefined {
  const path = [functionId];
  if (direction === "callees")
    for (let [node] = treeOf(measure, functionId, "callers").children(); node; [node] = node.children())
      path.push(node.functionId);
  const found = follow(root, path.reverse());
  return found.functionId === functionId ? found : undefined;
}

export class Outline {
  private readonly opened = new Set<TreeNode>();
  /** Depth first, without the root. */
  rows: TreeNode[] = [];
  cursor: TreeNode | undefined;

  constructor(readonly root: TreeNode) {
    this.reveal(hottestBelow(root));
  }

  isOpen(node: TreeNode): boolean {
    return this.opened.has(node);
  }

  toggle(node: TreeNode): void {
    if (!this.opened.delete(node)) this.opened.add(node);
    this.list();
  }

  reveal(node: TreeNode): void {
    for (const step of pathTo(node).slice(0, -1)) this.opened.add(step);
    this.list();
  }

  closeAll(): void {
    this.opened.clear();
    this.cursor &&= pathTo(this.cursor)[1];
    this.list();
  }

  private list(): void {
    this.rows = [];
    const pending = this.root.children().toReversed();
    for (let node = pending.pop(); node; node = pending.pop()) {
      this.rows.push(node);
      if (this.opened.has(node)) for (const child of node.children().toReversed()) pending.push(child);
    }
  }
}

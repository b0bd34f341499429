// Where a flame graph's boxes lie. Rows are made only as they are needed, and boxes under a pixel never are.
import { pathTo, type TreeNode } from "../model/tree";

export interface FlameBox {
  node: TreeNode;
  x: number;
  width: number;
  /** Where its children that are under a pixel lie, once the next row is made. */
  crumbs?: { x: number; width: number };
}

/** Time spent on rows out of sight, so that the scroll bar is true unless the graph is huge. */
const LOOK_AHEAD_MILLISECONDS = 8;
const SPARE_ROWS = 3;

export class FlameRows {
  /** By depth, each from left to right. The top and its ancestors have the whole width. */
  readonly rows: FlameBox[][];
  private readonly scale: number;
  private isComplete = false;

  constructor(
    readonly top: TreeNode,
    width: number,
  ) {
    this.rows = pathTo(top).map((node) => [{ node, x: 0, width }]);
    // Negative costs have no box, and can leave children wider than their parent.
    const childrenCost = top.children().reduce((sum, child) => sum + child.cost, 0);
    this.scale = width / Math.max(top.cost, childrenCost);
  }

  reach(depth: number): void {
    if (this.rows.length > depth + SPARE_ROWS) return;
    const deadline = performance.now() + LOOK_AHEAD_MILLISECONDS;
    while (!this.isComplete && (this.rows.length <= depth + SPARE_ROWS || performance.now() < deadline)) this.addRow();
  }

  private addRow(): void {
    const row: FlameBox[] = [];
    for (const parent of this.rows[this.rows.length - 1]) {
      const end = parent.x + parent.width;
      let { x } = parent;
      let unseen = 0;
      for (const node of parent.node.children()) {
        const width = Math.min(node.cost * this.scale, end - x);
        if (width >= 1) {
          row.push({ node, x, width });
          x += width;
        } else unseen += width;
      }
      if (unseen >= 1) parent.crumbs = { x, width: Math.min(unseen, end - x) };
    }
    if (row.length) this.rows.push(row);
    else this.isComplete = true;
  }

  nodeAt(x: number, depth: number): TreeNode | undefined {
    return this.rows[depth]?.find((box) => x >= box.x && x < box.x + box.width)?.node;
  }

  has(node: TreeNode): boolean {
    return this.rows[node.depth]?.some((box) => box.node === node) ?? false;
  }

  /** Where a key leads from a box: the box itself at an edge, and nowhere if the key is not one that moves. */
  neighbour(node: TreeNode, key: string): TreeNode | undefined {
    const row = this.rows[node.depth];
    const index = row.findIndex((box) => box.node === node);
    switch (key) {
      case "ArrowLeft":
        return row[index - 1]?.node ?? node;
      case "ArrowRight":
        return row[index + 1]?.node ?? node;
      case "ArrowUp":
        return node.parent ?? node;
      case "ArrowDown":
        return this.widestBelow(node) ?? node;
      case "Home":
        return this.top;
      case "End":
        for (let below = this.widestBelow(node); below; below = this.widestBelow(node)) node = below;
        return node;
    }
  }

  private widestBelow(node: TreeNode): TreeNode | undefined {
    this.reach(node.depth + 1);
    return this.rows[node.depth + 1]?.find((box) => box.node.parent === node)?.node;
  }
}

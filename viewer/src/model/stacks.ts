// The shape of a profile's prefix tree, which no filter or event changes. Nothing here recurses: stacks can be deep.
import { Buckets } from "./buckets";
import { memo } from "./memo";
import type { Profile } from "./profile";

export class Stacks {
  readonly parent: Uint32Array;
  readonly functionOf: Uint32Array;
  readonly children: Buckets;
  readonly byFunction: Buckets;
  /** Whether a node is the first of its function on its path. */
  readonly isOutermost: Uint8Array;
  private readonly functionCount: number;

  constructor({ nodes, locations, functions }: Profile) {
    this.parent = nodes.parent;
    this.functionCount = functions.length;
    this.functionOf = nodes.location.map((location) => locations.function[location]);
    this.children = new Buckets(nodes.length, nodes.length, (node) => this.parent[node], 1);
    this.byFunction = new Buckets(functions.length, nodes.length, (node) => this.functionOf[node], 1);
    this.isOutermost = new Uint8Array(nodes.length);
    this.walkBelow([0], (node, _depth, isFirst) => (this.isOutermost[node] = Number(isFirst)));
  }

  /** By node: 1 if its stack has a function that is marked with 1. */
  holding(isMarked: Uint8Array): Uint8Array {
    const { functionOf, parent } = this;
    const holds = new Uint8Array(parent.length);
    for (let node = 1; node < holds.length; node++) holds[node] = holds[parent[node]] | isMarked[functionOf[node]];
    return holds;
  }

  /** Visits what lies strictly below each top. `isFirst` says that no node between has the same function. */
  walkBelow(tops: Iterable<number>, visit: (node: number, depth: number, isFirst: boolean) => void): void {
    const open = new Uint32Array(this.functionCount);
    const { rows, starts } = this.children;
    const pending: number[] = [];
    for (const top of tops) {
      // A node is pushed again, negated, to be closed.
      for (let at = starts[top]; at < starts[top + 1]; at++) pending.push(rows[at]);
      for (let depth = 0, node = pending.pop(); node !== undefined; node = pending.pop()) {
        if (node < 0) {
          open[this.functionOf[-node]]--;
          depth--;
          continue;
        }
        visit(node, ++depth, open[this.functionOf[node]]++ === 0);
        pending.push(-node);
        for (let at = starts[node]; at < starts[node + 1]; at++) pending.push(rows[at]);
      }
    }
  }
}

export const stacksOf = memo((profile: Profile) => new Stacks(profile));

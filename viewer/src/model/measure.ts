// One event's costs within a scope, from both families of facts. Inclusive cost is what was incurred while a function
// was on the stack at least once, so a recursive call has no cost of its own.
import { Buckets } from "./buckets";
import type { CostEvent } from "./events";
import { lazy, memo } from "./memo";
import type { Costs, Profile } from "./profile";
import type { Scope } from "./scope";
import { stacksOf } from "./stacks";

/** The calls from one location to one function. `calls` is NaN where they were not counted. */
export interface CallSite {
  location: number;
  caller: number;
  callee: number;
  calls: number;
  cost: number;
}

/** The same over all of a caller's locations. */
export interface Edge extends Omit<CallSite, "location"> {
  sites: CallSite[];
}

const callIndexOf = memo(({ calls, functions, locations }: Profile) => ({
  from: new Buckets(functions.length, calls.length, (row) => locations.function[calls.site[row]]),
  to: new Buckets(functions.length, calls.length, (row) => locations.function[calls.target[row]]),
}));

const locationIndexOf = memo(
  ({ functions, locations }: Profile) =>
    new Buckets(functions.length, locations.length, (id) => locations.function[id]),
);

function addCounts(left: number, right: number): number {
  return Number.isNaN(left) ? right : left + (right || 0);
}

/** Gives the sum of the costs' sizes. */
function addByNode(
  sums: Float64Array,
  nodes: Uint32Array,
  costs: Float64Array,
  shares: Float64Array,
  weight: number,
): number {
  let whole = 0;
  for (let row = 0; row < nodes.length; row++) {
    const cost = shares[row] * (costs[row] || 0) * weight;
    sums[nodes[row]] += cost;
    whole += Math.abs(cost);
  }
  return whole;
}

export class Measure {
  readonly profile: Profile;
  /** Whether the event was sampled with stacks. Otherwise trees and transitive costs are estimates. */
  readonly hasStacks: boolean;
  /** By stack node. */
  readonly nodeSelf: Float64Array;
  readonly nodeInclusive: Float64Array;
  /** By location. */
  readonly locationSelf: Float64Array;
  /** By function. */
  readonly self: Float64Array;
  readonly inclusive: Float64Array;
  readonly total: number;
  /** What 100% is: the total, unless some costs are negative. */
  readonly whole: number;

  constructor(
    readonly scope: Scope,
    readonly event: CostEvent,
  ) {
    const profile = (this.profile = scope.profile);
    const { functions, locations, nodes, samples, selves, totals } = profile;
    this.hasStacks = event.terms.some(({ column }) => samples.costs[column]);
    this.nodeSelf = new Float64Array(nodes.length);
    this.locationSelf = new Float64Array(locations.length);
    this.self = new Float64Array(functions.length);
    this.inclusive = new Float64Array(functions.length);

    let whole = 0;
    const shares = scope.sampleShares();
    for (const { column, weight } of event.terms) {
      const costs = samples.costs[column];
      if (costs) whole += addByNode(this.nodeSelf, samples.node, costs, shares, weight);
    }
    for (let row = 0; row < selves.length; row++) {
      const cost = scope.includes(selves, row) ? this.costOf(selves, row) : 0;
      this.locationSelf[selves.location[row]] += cost;
      whole += Math.abs(cost);
    }
    for (let row = 0; row < totals.length; row++)
      if (scope.includes(totals, row)) this.inclusive[totals.function[row]] += this.costOf(totals, row);

    const stacks = stacksOf(profile);
    this.nodeInclusive = this.nodeSelf.slice();
    this.inclusive[0] += this.nodeSelf[0];
    for (let node = nodes.length - 1; node >= 0; node--) {
      this.locationSelf[nodes.location[node]] += this.nodeSelf[node];
      if (node) this.nodeInclusive[nodes.parent[node]] += this.nodeInclusive[node];
      if (stacks.isOutermost[node]) this.inclusive[stacks.functionOf[node]] += this.nodeInclusive[node];
    }
    for (let id = 0; id < locations.length; id++) this.self[locations.function[id]] += this.locationSelf[id];
    this.total = this.self.reduce((sum, cost) => sum + cost, 0);
    this.whole = whole;
    this.inclusive = this.inclusive.map((cost, id) => Math.min(cost || this.self[id], whole));
  }

  /** A fact's cost in this event, before any filter. */
  costOf({ costs }: Costs, row: number): number {
    let sum = 0;
    for (const { column, weight } of this.event.terms) sum += (costs[column]?.[row] || 0) * weight;
    return sum;
  }

  /** The ids of the functions that have a cost or were called. */
  readonly functions = lazy(() => {
    const calls = this.scope.calls();
    return Array.from(this.self.keys()).filter((id) => this.inclusive[id] || this.self[id] || calls[id] > 0);
  });

  locationsOf(functionId: number): Uint32Array {
    return locationIndexOf(this.profile).get(functionId);
  }

  /** The costliest first. Both take time that follows the function's own calls. */
  callers(functionId: number): Edge[] {
    return this.edges(callIndexOf(this.profile).to.get(functionId), stacksOf(this.profile).byFunction.get(functionId));
  }

  callees(functionId: number): Edge[] {
    const stacks = stacksOf(this.profile);
    const nodes: number[] = [];
    for (const node of stacks.byFunction.get(functionId))
      for (const child of stacks.children.get(node)) nodes.push(child);
    return this.edges(callIndexOf(this.profile).from.get(functionId), nodes);
  }

  private edges(callRows: Iterable<number>, calleeNodes: Iterable<number>): Edge[] {
    const { calls, functions, locations, nodes } = this.profile;
    const sites = new Map<number, CallSite>();
    const edges = new Map<number, Edge>();
    const add = (location: number, callee: number, count: number, cost: number): void => {
      const caller = locations.function[location];
      const edge = edges.get(caller * functions.length + callee) ?? { caller, callee, calls: NaN, cost: 0, sites: [] };
      edges.set(caller * functions.length + callee, edge);
      let site = sites.get(location * functions.length + callee);
      if (!site) {
        sites.set(location * functions.length + callee, (site = { location, caller, callee, calls: NaN, cost: 0 }));
        edge.sites.push(site);
      }
      for (const sum of [site, edge]) {
        sum.calls = addCounts(sum.calls, count);
        sum.cost = Math.min(sum.cost + cost, this.whole);
      }
    };
    for (const row of callRows)
      if (this.scope.includes(calls, row))
        add(calls.site[row], locations.function[calls.target[row]], calls.count[row], this.costOf(calls, row));
    const stacks = stacksOf(this.profile);
    for (const node of calleeNodes) {
      const cost = this.nodeInclusive[node];
      if (cost && nodes.parent[node])
        add(nodes.location[nodes.parent[node]], stacks.functionOf[node], NaN, stacks.isOutermost[node] ? cost : 0);
    }
    return [...edges.values()].sort((left, right) => right.cost - left.cost || (right.calls || 0) - (left.calls || 0));
  }
}

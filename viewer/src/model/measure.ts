// One event's costs within a scope, from both families of facts. Inclusive cost is what was incurred while a function
// was on the stack at least once, so a recursive call has no cost of its own.
import { Buckets } from "./buckets";
import type { CostEvent } from "./events";
import { lazy, memo } from "./memo";
import type { Costs, Profile } from "./profile";
import type { Scope } from "./scope";
import { stacksOf } from "./stacks";

/** The calls from one function to another. `calls` is NaN where they were not counted. */
export interface Edge {
  caller: number;
  callee: number;
  calls: number;
  cost: number;
}

/** The same for one of the caller's locations. */
export interface CallSite extends Edge {
  location: number;
}

export type Direction = "callees" | "callers";

type CallVisitor = (location: number, callee: number, count: number, cost: number) => void;

const callIndexOf = memo(({ calls, functions, locations }: Profile) => ({
  callees: new Buckets(functions.length, calls.length, (row) => locations.function[calls.site[row]]),
  callers: new Buckets(functions.length, calls.length, (row) => locations.function[calls.target[row]]),
}));

const locationIndexOf = memo(
  ({ functions, locations }: Profile) =>
    new Buckets(functions.length, locations.length, (id) => locations.function[id]),
);

export function addCounts(left: number, right: number): number {
  return Number.isNaN(left) ? right : left + (right || 0);
}

/** The function that an edge leads to, going that way. */
export function relativeOf(edge: Edge, direction: Direction): number {
  return direction === "callers" ? edge.caller : edge.callee;
}

function compareEdges(left: Edge, right: Edge): number {
  return right.cost - left.cost || (right.calls || 0) - (left.calls || 0);
}

/** Gives the sum of the costs' sizes. */
function addByKey(
  sums: Float64Array,
  keys: Uint32Array,
  costs: Float64Array,
  shares: Float64Array,
  weight: number,
): number {
  let whole = 0;
  for (let row = 0; row < keys.length; row++) {
    const cost = shares[row] * (costs[row] || 0) * weight;
    sums[keys[row]] += cost;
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
  private readonly knownEdges = { callees: new Map<number, Edge[]>(), callers: new Map<number, Edge[]>() };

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

    let whole = this.addSamples(this.nodeSelf, samples.node);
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

  /** Adds each sample's cost at its key, a column of the samples. Gives the sum of the costs' sizes. */
  addSamples(sums: Float64Array, keys: Uint32Array): number {
    let whole = 0;
    for (const { column, weight } of this.event.terms) {
      const costs = this.profile.samples.costs[column];
      if (costs) whole += addByKey(sums, keys, costs, this.scope.sampleShares(), weight);
    }
    return whole;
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

  /** The costliest first. It takes time that follows the function's own calls. */
  edges(functionId: number, direction: Direction): readonly Edge[] {
    const known = this.knownEdges[direction];
    const edges = known.get(functionId) ?? this.sumEdges(functionId, direction);
    known.set(functionId, edges);
    return edges;
  }

  private sumEdges(functionId: number, direction: Direction): Edge[] {
    const edges = new Map<number, Edge>();
    this.visitCalls(functionId, direction, (location, callee, count, cost) => {
      const caller = this.profile.locations.function[location];
      const other = direction === "callers" ? caller : callee;
      let edge = edges.get(other);
      if (!edge) edges.set(other, (edge = { caller, callee, calls: NaN, cost: 0 }));
      this.addCall(edge, count, cost);
    });
    return [...edges.values()].sort(compareEdges);
  }

  /** The costliest first. */
  sites(functionId: number, direction: Direction): CallSite[] {
    const { functions, locations } = this.profile;
    const sites = new Map<number, CallSite>();
    this.visitCalls(functionId, direction, (location, callee, count, cost) => {
      const key = location * functions.length + callee;
      let site = sites.get(key);
      if (!site)
        sites.set(key, (site = { location, caller: locations.function[location], callee, calls: NaN, cost: 0 }));
      this.addCall(site, count, cost);
    });
    return [...sites.values()].sort(compareEdges);
  }

  private addCall(sum: Edge, count: number, cost: number): void {
    sum.calls = addCounts(sum.calls, count);
    sum.cost = Math.min(sum.cost + cost, this.whole);
  }

  private visitCalls(functionId: number, direction: Direction, visit: CallVisitor): void {
    const { calls, locations, nodes } = this.profile;
    for (const row of callIndexOf(this.profile)[direction].get(functionId))
      if (this.scope.includes(calls, row))
        visit(calls.site[row], locations.function[calls.target[row]], calls.count[row], this.costOf(calls, row));

    const { byFunction, children, functionOf, isOutermost } = stacksOf(this.profile);
    const visitCallOf = (node: number): void => {
      const cost = this.nodeInclusive[node];
      if (cost && nodes.parent[node])
        visit(nodes.location[nodes.parent[node]], functionOf[node], NaN, isOutermost[node] ? cost : 0);
    };
    for (const node of byFunction.get(functionId)) {
      if (direction === "callers") visitCallOf(node);
      else for (let at = children.starts[node]; at < children.starts[node + 1]; at++) visitCallOf(children.rows[at]);
    }
  }
}

// How an event's cost is spread over MPI ranks. src/analyse/ranks.c has the same.
import { Buckets } from "./buckets";
import type { Measure } from "./measure";
import { memo } from "./memo";
import type { Profile } from "./profile";
import { stacksOf } from "./stacks";

/** The functions that bear one of a call's names. */
export interface MpiCall {
  name: string;
  functions: number[];
}

/** A rank that has no cost for the item counts as 0. */
export interface Spread {
  /** A function, or the index of an MPI call. */
  id: number;
  least: number;
  mean: number;
  most: number;
  /** The lowest rank that has the most. */
  slowest: number;
}

/** A rank's *place* is its index in `numbers`. Threads with no rank have the place after the last. */
export const ranksOf = memo(({ calls, processes, samples, selves, threads, totals }: Profile) => {
  const numbers = [...new Set(processes.rank.filter((_rank, id) => processes.has_rank[id]))];
  numbers.sort((left, right) => left - right);
  const places = new Map(numbers.map((rank, place) => [rank, place]));
  const placeOf = threads.process.map((id) =>
    processes.has_rank[id] ? (places.get(processes.rank[id]) ?? 0) : numbers.length,
  );
  const rowsOf = ({ thread }: { thread: Uint32Array }): Buckets =>
    new Buckets(numbers.length + 1, numbers.length && thread.length, (row) => placeOf[thread[row]]);
  return { numbers, samples: rowsOf(samples), selves: rowsOf(selves), calls: rowsOf(calls), totals: rowsOf(totals) };
});

type Add = (id: number, cost: number) => void;

/** One rank's costs, by item. It is summed when asked for, since a table of all ranks by all items can be huge. */
export type Share = (place: number, add: Add) => void;

function eachSample(measure: Measure, place: number, visit: (node: number, cost: number) => void): void {
  const { samples } = measure.profile;
  const shares = measure.scope.sampleShares();
  for (const row of ranksOf(measure.profile).samples.get(place))
    visit(samples.node[row], shares[row] * measure.costOf(samples, row));
}

function eachFact(measure: Measure, table: "selves" | "calls" | "totals", place: number, visit: Add): void {
  const facts = measure.profile[table];
  for (const row of ranksOf(measure.profile)[table].get(place))
    if (measure.scope.includes(facts, row)) visit(row, measure.costOf(facts, row));
}

/** By function. */
export function selfShare(measure: Measure): Share {
  const { locations, selves } = measure.profile;
  const { functionOf } = stacksOf(measure.profile);
  return (place, add) => {
    eachSample(measure, place, (node, cost) => add(functionOf[node], cost));
    eachFact(measure, "selves", place, (row, cost) => add(locations.function[selves.location[row]], cost));
  };
}

/** By MPI call: the inclusive cost of those that the program itself made. */
export function mpiShare(measure: Measure, mpiCalls: MpiCall[]): Share {
  const { calls, functions, locations } = measure.profile;
  const { functionOf, parent } = stacksOf(measure.profile);
  const callOf = new Int32Array(functions.length).fill(-1);
  mpiCalls.forEach((call, index) => call.functions.forEach((id) => (callOf[id] = index)));
  const outermost = new Int32Array(parent.length).fill(-1);
  for (let node = 1; node < parent.length; node++)
    outermost[node] = outermost[parent[node]] < 0 ? callOf[functionOf[node]] : outermost[parent[node]];
  return (place, add) => {
    eachSample(measure, place, (node, cost) => outermost[node] >= 0 && add(outermost[node], cost));
    eachFact(measure, "calls", place, (row, cost) => {
      const call = callOf[locations.function[calls.target[row]]];
      if (call >= 0 && callOf[locations.function[calls.site[row]]] < 0) add(call, cost);
    });
  };
}

export function costsOfRank(share: Share, place: number): Map<number, number> {
  const costs = new Map<number, number>();
  share(place, (id, cost) => cost && costs.set(id, (costs.get(id) ?? 0) + cost));
  return costs;
}

/** The greatest maximum first. */
export function spreadsOf(share: Share, numbers: number[]): Spread[] {
  const sums = new Map<number, Spread & { sum: number; ranks: number }>();
  numbers.forEach((rank, place) => {
    for (const [id, cost] of costsOfRank(share, place)) {
      const spread = sums.get(id) ?? { id, least: cost, mean: 0, most: cost, slowest: rank, sum: 0, ranks: 0 };
      if (!spread.ranks++) sums.set(id, spread);
      if (cost > spread.most) Object.assign(spread, { most: cost, slowest: rank });
      spread.least = Math.min(spread.least, cost);
      spread.sum += cost;
    }
  });
  return Array.from(sums.values(), ({ sum, ranks, ...spread }) => ({
    ...spread,
    least: ranks < numbers.length ? Math.min(spread.least, 0) : spread.least,
    mean: sum / numbers.length,
  })).sort((left, right) => right.most - left.most || left.id - right.id);
}

export interface RankCost {
  rank: number;
  self: number;
  inclusive: number;
}

/** One function's costs in each rank. */
export function costsByRank(measure: Measure, id: number): RankCost[] {
  const { functions, locations, selves, totals } = measure.profile;
  const stacks = stacksOf(measure.profile);
  const holds = stacks.holding(new Uint8Array(functions.length).fill(1, id, id + 1));
  return ranksOf(measure.profile).numbers.map((rank, place) => {
    let [self, inclusive] = [0, 0];
    eachSample(measure, place, (node, cost) => {
      if (holds[node]) inclusive += cost;
      if (stacks.functionOf[node] === id) self += cost;
    });
    eachFact(measure, "selves", place, (row, cost) => {
      if (locations.function[selves.location[row]] === id) self += cost;
    });
    eachFact(measure, "totals", place, (row, cost) => {
      if (totals.function[row] === id) inclusive += cost;
    });
    return { rank, self, inclusive: inclusive || self };
  });
}

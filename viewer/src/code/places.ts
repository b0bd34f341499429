// A function's costs gathered by line or by instruction, in the event and in the one beside it.
import type { Measure } from "../model/measure";
import type { Profile } from "../model/profile";

export interface Call {
  callee: number;
  isInlined: boolean;
  /** NaN where they were not counted. */
  calls: number;
  /** Inclusive, by measure. */
  costs: number[];
}

export class Place {
  /** By measure. */
  readonly self = [0, 0];
  readonly calls: Call[] = [];

  callTo(callee: number, isInlined: boolean): Call {
    let call = this.calls.find((known) => known.callee === callee && known.isInlined === isInlined);
    if (!call) this.calls.push((call = { callee, isInlined, calls: NaN, costs: [0, 0] }));
    return call;
  }

  sortedCalls(): Call[] {
    return this.calls.toSorted((left, right) => right.costs[0] - left.costs[0] || right.calls - left.calls || 0);
  }

  /** With its calls, in the first measure. */
  get cost(): number {
    return this.calls.reduce((sum, call) => sum + call.costs[0], this.self[0]);
  }
}

/** The links of a location's inline chain, the innermost first. */
export function inlineChain({ inline_frames, locations }: Profile, location: number): number[] {
  const chain = [];
  for (let frame = locations.inlined[location]; frame; frame = inline_frames.parent[frame]) chain.push(frame);
  return chain;
}

/** Adds each of a function's own costs and calls to `placeOf` its location, and tells `onCost` of it. */
export function gatherCosts(
  measures: Measure[],
  functionId: number,
  placeOf: (location: number) => Place,
  onCost?: (location: number, cost: number, column: number) => void,
): void {
  measures.forEach((measure, column) => {
    for (const location of measure.locationsOf(functionId)) {
      const cost = measure.locationSelf[location];
      if (!cost) continue;
      placeOf(location).self[column] += cost;
      onCost?.(location, cost, column);
    }
    for (const { location, callee, calls, cost } of measure.sites(functionId, "callees")) {
      const call = placeOf(location).callTo(callee, false);
      call.costs[column] += cost;
      if (!column && !Number.isNaN(calls)) call.calls = (call.calls || 0) + calls;
      onCost?.(location, cost, column);
    }
  });
}

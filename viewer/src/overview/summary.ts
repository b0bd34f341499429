// The figures of the first screen.
import type { Measure } from "../model/measure";
import { memo } from "../model/memo";
import { type Profile, STATE_NAMES } from "../model/profile";
import type { Scope } from "../model/scope";
import { EVERYTHING, type TreeNode, treeOf } from "../model/tree";

export interface Share {
  id: number;
  cost: number;
}

/** The ids that have a cost, the costliest first. */
export function ranked(costs: Float64Array): Share[] {
  return Array.from(costs, (cost, id) => ({ id, cost }))
    .filter(({ cost }) => cost)
    .sort((left, right) => right.cost - left.cost);
}

export const hottestFunctions = memo((measure: Measure) => ranked(measure.self));

export const costsByObject = memo(({ profile, self }: Measure) => {
  const costs = new Float64Array(profile.objects.length);
  self.forEach((cost, id) => (costs[profile.functions.object[id]] += cost));
  return ranked(costs);
});

export const costsByThread = memo((measure: Measure) => {
  const { samples, selves, threads } = measure.profile;
  const costs = new Float64Array(threads.length);
  measure.addSamples(costs, samples.thread);
  for (let row = 0; row < selves.length; row++)
    if (measure.scope.includes(selves, row)) costs[selves.thread[row]] += measure.costOf(selves, row);
  return ranked(costs);
});

/** Nanoseconds of all threads, by state. Empty unless wall time and states were recorded. */
export const timesByState = memo((scope: Scope) => {
  const { samples } = scope.profile;
  const [durations, shares] = [scope.durations(), scope.sampleShares()];
  const times = new Float64Array(STATE_NAMES.length);
  for (let row = 0; durations && row < samples.length; row++)
    times[samples.state[row]] += shares[row] * (durations[row] || 0);
  return times.some((time, state) => state && time) ? ranked(times).sort((left, right) => left.id - right.id) : [];
});

const LEAST_HOT_SHARE = 0.05;

/** From the top into the costliest callee, until that one is cold or costs less than its caller's own code. */
export const hottestPath = memo((measure: Measure) => {
  const path: TreeNode[] = [];
  let node: TreeNode | undefined = treeOf(measure, EVERYTHING, "callees").children()[0];
  while (node) {
    path.push(node);
    const children: TreeNode[] = node.children();
    const own: number = children.reduce((left, child) => left - child.cost, node.cost);
    node = children[0]?.cost >= Math.max(own, LEAST_HOT_SHARE * measure.whole) ? children[0] : undefined;
  }
  return path;
});

export interface Usage {
  name: string;
  unit: string;
  value: number;
}

/** Over several runs, a peak is the highest and anything else is the sum. */
export const usagesOf = memo(({ usages, strings }: Profile) => {
  const byName = new Map<string, Usage>();
  usages.value.forEach((value, row) => {
    const [name, unit] = [strings[usages.name[row]], strings[usages.unit[row]]];
    const usage = byName.get(`${name}\0${unit}`) ?? { name, unit, value: 0 };
    byName.set(`${name}\0${unit}`, usage);
    usage.value = name.startsWith("peak ") ? Math.max(usage.value, value) : usage.value + value;
  });
  return [...byName.values()];
});

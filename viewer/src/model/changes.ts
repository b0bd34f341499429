// What changed between two profiles. A function and the compiler's clones of it are one group, named by its leader.
import type { Measure } from "./measure";
import { stacksOf } from "./stacks";

export interface Figures {
  leader: number;
  self: number;
  inclusive: number;
  /** NaN where they were not counted. */
  calls: number;
}

/** A side is missing for a new or a vanished function. */
export interface Change {
  before?: Figures;
  after?: Figures;
}

export interface Pairing {
  leaderOf: number[];
  baseLeaderOf: number[];
  /** By function of the newer profile: a leader in the older, or -1. */
  baseOf: number[];
}

/** The cost of stacks that hold any of the members. */
function sampledInclusive(measure: Measure, members: number[]): number {
  const { byFunction, functionOf, isOutermost, parent } = stacksOf(measure.profile);
  let cost = 0;
  for (const node of members.flatMap((id) => Array.from(byFunction.get(id)))) {
    if (!isOutermost[node]) continue;
    let above = parent[node];
    while (above && !members.includes(functionOf[above])) above = parent[above];
    if (!above) cost += measure.nodeInclusive[node];
  }
  return cost;
}

function figuresOf(measure: Measure, leader: number, members: number[]): Figures {
  const sumOf = (values: Float64Array): number => members.reduce((sum, id) => sum + values[id], 0);
  const figures = {
    leader,
    self: sumOf(measure.self),
    inclusive: sumOf(measure.inclusive),
    calls: sumOf(measure.scope.calls()),
  };
  if (members.length === 1) return figures;
  for (const { caller, callee, cost, calls } of members.flatMap((id) => measure.edges(id, "callers"))) {
    if (caller === callee || !members.includes(caller)) continue;
    figures.inclusive -= cost;
    if (callee !== leader) figures.calls -= calls || 0;
  }
  const least = members.reduce((most, id) => Math.max(most, measure.inclusive[id]), 0);
  const inclusive = measure.hasStacks ? sampledInclusive(measure, members) : figures.inclusive;
  return { ...figures, inclusive: Math.max(least, Math.min(inclusive, measure.whole)) };
}

function groupsOf(measure: Measure, leaderOf: number[]): Map<number, Figures> {
  const groups = new Map<number, number[]>();
  for (const id of measure.functions()) {
    const members = groups.get(leaderOf[id]) ?? [];
    groups.set(leaderOf[id], members);
    members.push(id);
  }
  return new Map(Array.from(groups, ([leader, members]) => [leader, figuresOf(measure, leader, members)]));
}

export function changesBetween(older: Measure, newer: Measure, pairing: Pairing): Change[] {
  const unpaired = groupsOf(older, pairing.baseLeaderOf);
  const changes = Array.from(groupsOf(newer, pairing.leaderOf).values(), (after): Change => {
    const before = unpaired.get(pairing.baseOf[after.leader]);
    unpaired.delete(pairing.baseOf[after.leader]);
    return { before, after };
  });
  return [...changes, ...Array.from(unpaired.values(), (before) => ({ before }))];
}

export function changeIn({ before, after }: Change, figure: keyof Omit<Figures, "leader">): number {
  return (after?.[figure] ?? 0) - (before?.[figure] ?? 0);
}

// The functions whose names match a search, and the cost incurred while any of them was on the stack.
import type { Measure } from "./measure";
import { memo } from "./memo";
import { functionName, type Profile } from "./profile";
import { stacksOf } from "./stacks";

export interface Matches {
  /** By function: 1 if it matches. */
  isMatch: Uint8Array;
  /** How many of those that have a cost match. */
  count: number;
  /** Equal from stacks. Edges do not say how often two functions were on one stack, so they give only bounds. */
  least: number;
  most: number;
}

export const lowerCaseNamesOf = memo((profile: Profile) =>
  Array.from(profile.functions.name, (_name, id) => functionName(profile, id).toLowerCase()),
);

function sampledCost(measure: Measure, isMatch: Uint8Array): number {
  const holds = stacksOf(measure.profile).holding(isMatch);
  let cost = 0;
  for (let node = 0; node < holds.length; node++) if (holds[node]) cost += measure.nodeSelf[node];
  return cost;
}

/** Any part of a name matches, in either case. "|" separates alternatives. */
export function matchesOf(measure: Measure, search: string): Matches {
  const words = search.toLowerCase().split("|").filter(Boolean);
  const names = lowerCaseNamesOf(measure.profile);
  const isMatch = new Uint8Array(names.length);
  const ids = measure.functions().filter((id) => words.some((word) => names[id].includes(word)));
  for (const id of ids) isMatch[id] = 1;
  if (measure.hasStacks) {
    const cost = sampledCost(measure, isMatch);
    return { isMatch, count: ids.length, least: cost, most: cost };
  }
  const sum = (costs: Float64Array): number => ids.reduce((total, id) => total + costs[id], 0);
  const least = ids.reduce((largest, id) => Math.max(largest, measure.inclusive[id]), sum(measure.self));
  return { isMatch, count: ids.length, least, most: Math.min(measure.whole, sum(measure.inclusive)) };
}

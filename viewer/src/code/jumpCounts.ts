// How often a function's jumps ran and were taken, between its instructions or its lines.
import { formatCount, formatShare } from "../format";
import type { Measure } from "../model/measure";

export interface JumpCount {
  /** A location. */
  target: number;
  conditional: boolean;
  executed: number;
  taken: number;
}

/** By site, the most taken first. `placeOf` gives a location's instruction or line; locations that share one are summed. */
export function jumpCounts<Place>(
  { profile, scope }: Measure,
  functionId: number,
  placeOf: (location: number) => Place,
): Map<Place, JumpCount[]> {
  const { jumps, locations } = profile;
  const bySite = new Map<Place, JumpCount[]>();
  for (let row = 0; row < jumps.length; row++) {
    if (locations.function[jumps.site[row]] !== functionId || !scope.includes(jumps, row)) continue;
    const [site, target] = [placeOf(jumps.site[row]), placeOf(jumps.target[row])];
    const conditional = !!jumps.conditional[row];
    if (!jumps.executed[row] || (site === target && !conditional)) continue;
    const counts = bySite.get(site) ?? [];
    bySite.set(site, counts);
    let count = counts.find((known) => known.conditional === conditional && placeOf(known.target) === target);
    if (!count) counts.push((count = { target: jumps.target[row], conditional, executed: 0, taken: 0 }));
    count.executed += jumps.executed[row];
    count.taken += conditional ? jumps.taken[row] : jumps.executed[row];
  }
  for (const counts of bySite.values()) counts.sort((left, right) => right.taken - left.taken);
  return bySite;
}

export function describeJump({ conditional, executed, taken }: JumpCount): string {
  const times = `${formatCount(executed)} time${executed === 1 ? "" : "s"}`;
  return conditional ? `taken ${formatCount(taken)} of ${times} (${formatShare(taken, executed)})` : times;
}

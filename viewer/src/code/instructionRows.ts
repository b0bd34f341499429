// The rows of a function's machine code, and the jumps that pass beside each.
import type { Measure } from "../model/measure";
import { memo } from "../model/memo";
import { type JumpCount, jumpCounts } from "./jumpCounts";
import type { Listing } from "./pieces";
import { type Call, gatherCosts, Place } from "./places";

/** Between two rows. */
export interface Jump {
  from: number;
  to: number;
  lane: number;
}

export interface InstructionRow {
  kind: "instruction";
  index: number;
  address: number;
  place?: Place;
  jump?: Jump;
}

export type CodeRow =
  | InstructionRow
  | { kind: "call"; call: Call }
  | { kind: "jump"; count: JumpCount }
  | { kind: "source"; path: string; line: number }
  | { kind: "gap" };

export interface CodeRows {
  rows: CodeRow[];
  jumps: Jump[];
  lanes: number;
}

const addressesOf = memo(({ starts, lengths }: Listing) => {
  const restarts = new Map(starts);
  const addresses = new Float64Array(lengths.length);
  for (let index = 0; index < lengths.length; index++)
    addresses[index] = restarts.get(index) ?? addresses[index - 1] + lengths[index - 1];
  return addresses;
});

/** The instruction that holds an address, since a sampled call's lies inside its instruction; or -1. */
export function instructionAt(listing: Listing, address: number): number {
  const addresses = addressesOf(listing);
  let low = 0;
  for (let high = addresses.length; high - low > 1;) {
    const middle = (low + high) >> 1;
    if (addresses[middle] <= address) low = middle;
    else high = middle;
  }
  return address >= addresses[low] && address < addresses[low] + listing.lengths[low] ? low : -1;
}

export function instructionRows(measures: Measure[], functionId: number, listing: Listing): CodeRows {
  const { locations } = measures[0].profile;
  const places = new Map<number, Place>();
  gatherCosts(measures, functionId, (location) => {
    const index = instructionAt(listing, locations.address[location]);
    const place = places.get(index) ?? new Place();
    places.set(index, place);
    return place;
  });
  const counts = jumpCounts(measures[0], functionId, (location) => locations.address[location]);
  const direct = new Set(listing.jumps.map(([from]) => from));
  const sources = new Map(listing.places.map(([index, path, line]) => [index, { path, line }]));
  const restarts = new Map(listing.starts);
  const rows: CodeRow[] = [];
  const rowOf: number[] = [];
  addressesOf(listing).forEach((address, index) => {
    const place = places.get(index);
    const source = sources.get(index);
    if (index && restarts.has(index)) rows.push({ kind: "gap" });
    if (source) rows.push({ kind: "source", ...source });
    rowOf.push(rows.length);
    rows.push({ kind: "instruction", index, address, place });
    for (const call of place?.sortedCalls() ?? []) rows.push({ kind: "call", call });
    // A direct jump that always goes says no more than its runs.
    for (const count of counts.get(address) ?? [])
      if (count.conditional || !direct.has(index)) rows.push({ kind: "jump", count });
  });
  const jumps = listing.jumps.map(([from, to, lane]) => ({ from: rowOf[from], to: rowOf[to], lane }));
  for (const jump of jumps) (rows[jump.from] as InstructionRow).jump = jump;
  return { rows, jumps, lanes: jumps.reduce((most, { lane }) => Math.max(most, lane), 0) };
}

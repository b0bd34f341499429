// What can be shown as a cost: a profile's own events, and sums of them.
import type { Profile } from "./profile";

export interface CostEvent {
  name: string;
  description: string;
  /** "count", "nanoseconds" and the like. Costs are in this unit. */
  unit: string;
  /** Stored events, by id. */
  terms: { column: number; weight: number }[];
}

interface Formula {
  name: string;
  description: string;
  required: Record<string, number>;
  optional?: Record<string, number>;
}

/** src/analyse/derived.c has the same. */
const FORMULAS: Formula[] = [
  { name: "L1m", description: "first-level cache misses", required: { I1mr: 1, D1mr: 1, D1mw: 1 } },
  { name: "LLm", description: "last-level cache misses", required: { ILmr: 1, DLmr: 1, DLmw: 1 } },
  { name: "Bm", description: "mispredicted branches", required: { Bcm: 1, Bim: 1 } },
  {
    name: "CEst",
    description: "estimated cycles",
    required: { Ir: 1, I1mr: 10, D1mr: 10, D1mw: 10 },
    optional: { ILmr: 100, DLmr: 100, DLmw: 100, I2mr: 100, D2mr: 100, D2mw: 100, Bcm: 10, Bim: 10, Ge: 20 },
  },
];

/** Callgrind's files leave these unsaid. */
const DESCRIPTIONS = new Map([
  ["Ir", "instructions executed"],
  ["Dr", "data reads"],
  ["Dw", "data writes"],
  ["I1mr", "first-level instruction misses"],
  ["D1mr", "first-level read misses"],
  ["D1mw", "first-level write misses"],
  ["ILmr", "last-level instruction misses"],
  ["DLmr", "last-level read misses"],
  ["DLmw", "last-level write misses"],
  ["Bc", "conditional branches"],
  ["Bcm", "mispredicted conditional branches"],
  ["Bi", "indirect branches"],
  ["Bim", "mispredicted indirect branches"],
  ["Ge", "locked instructions"],
]);

export function eventsOf(profile: Profile): CostEvent[] {
  const { events, strings } = profile;
  const stored = Array.from(events.name, (name, column) => ({
    name: strings[name],
    description: strings[events.description[column]] || (DESCRIPTIONS.get(strings[name]) ?? ""),
    unit: strings[events.unit[column]],
    terms: [{ column, weight: 1 / events.scale[column] }],
  }));
  const termsByName = new Map(stored.map((event) => [event.name, event.terms]));
  const derived = FORMULAS.filter(
    ({ name, required }) => !termsByName.has(name) && Object.keys(required).every((part) => termsByName.has(part)),
  ).map(({ name, description, required, optional }) => ({
    name,
    description,
    unit: "count",
    terms: Object.entries({ ...required, ...optional }).flatMap(([part, factor]) =>
      (termsByName.get(part) ?? []).map(({ column, weight }) => ({ column, weight: weight * factor })),
    ),
  }));
  return [...stored, ...derived];
}

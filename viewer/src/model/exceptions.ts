// Floating-point exceptions by line. src/analyse/exceptions.c has the same.
import type { Scope } from "./scope";

export interface ExceptionFacts {
  /** For each stack that raised any: the node that it is charged to, and the one that this called, or 0. */
  sites: { node: number; caller: number; callee: number; file: number; line: number }[];
  /** By kind. */
  isLowerBound: boolean[];
}

/** The event of each is "fpe_" and its key. */
export const KINDS = [
  { key: "invalid", title: "Invalid", description: "Invalid operations" },
  { key: "divide", title: "Divide", description: "Divisions by zero" },
  { key: "overflow", title: "Overflow", description: "Overflows" },
  { key: "underflow", title: "Underflow", description: "Underflows" },
];

const EVENTS = [...KINDS.map(({ key }) => key), "nan", "capped"];
export const NAN = EVENTS.indexOf("nan");
export const CAPPED = EVENTS.indexOf("capped");

export interface ExceptionLine {
  /** The same under any filter. */
  key: string;
  functionId: number;
  file: number;
  line: number;
  /** The library function that the line called, or 0. */
  via: number;
  /** By kind, and then NAN and CAPPED. */
  counts: number[];
  /** A sample. */
  first: number;
}

export interface Exceptions {
  /** In the order of their first exceptions. */
  lines: ExceptionLine[];
  totals: number[];
  isLowerBound: boolean[];
  /** Null if there was none, or its time is not known. */
  firstNan: { sample: number; line: ExceptionLine } | null;
}

export function exceptionsIn(scope: Scope, { sites, isLowerBound }: ExceptionFacts): Exceptions {
  const { events, locations, nodes, samples, strings } = scope.profile;
  const siteOf = new Map(sites.map((site) => [site.node, site]));
  const lines = new Map<string, ExceptionLine>();
  const result: Exceptions = { lines: [], totals: EVENTS.map(() => 0), isLowerBound, firstNan: null };
  const timeOf = (row: number): number => (Number.isNaN(samples.time[row]) ? -1 : samples.time[row]);
  const shares = scope.sampleShares();

  EVENTS.forEach((name, kind) =>
    samples.costs[events.name.findIndex((id) => strings[id] === `fpe_${name}`)]?.forEach((count, row) => {
      const site = count > 0 && shares[row] > 0 && siteOf.get(samples.node[row]);
      if (!site) return;
      const [functionId, via] = [site.caller, site.callee].map((node) => locations.function[nodes.location[node]]);
      const place = { functionId, file: site.file, line: site.line, via };
      const key = Object.values(place).join("-");
      const line = lines.get(key) ?? { ...place, key, counts: EVENTS.map(() => 0), first: row };
      lines.set(key, line);
      line.counts[kind] += count;
      result.totals[kind] += count;
      if (timeOf(row) < timeOf(line.first)) line.first = row;
      if (kind === NAN && (!result.firstNan || timeOf(row) < timeOf(result.firstNan.sample)))
        result.firstNan = { sample: row, line };
    }),
  );
  result.lines = [...lines.values()].sort((a, b) => timeOf(a.first) - timeOf(b.first) || a.first - b.first);
  if (result.firstNan && timeOf(result.firstNan.sample) < 0) result.firstNan = null;
  return result;
}

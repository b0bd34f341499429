// What `tacho view` has put in the page. Each piece is inflated when it is first asked for.
import type { ExceptionFacts } from "./model/exceptions";
import type { Profile } from "./model/profile";
import type { MpiCall } from "./model/ranks";

export type ProfileName = "main" | "main-inlines" | "base" | "base-inlines";

/** How far a recording can be trusted. Counts are of CPU samples, and times are in nanoseconds. */
export interface Sampling {
  samples: number;
  complete: number;
  inferred: number;
  guessed: number;
  cut: number;
  missing: number;
  lost: number | null;
  sampledCpu: number;
  stacklessCpu: number;
  kernelTotalCpu: number | null;
  /** Shares of CPU time are within this many percentage points, 19 times in 20. */
  margin: number;
}

/** Where threads asked to wait. Times are in nanoseconds. */
export interface WaitSite {
  /** The function that asked, and the place in it; 0 for the run queue. */
  function: number;
  location: number;
  /** The runtime's function that it called, or 0. */
  callee: number;
  /** An index into STATE_NAMES. */
  state: number;
  /** These threads did next to none of the work. */
  idle: boolean;
  threads: number;
  time: number;
  /** One thread's part of the time. */
  longest: number;
}

/**
 * The JSON piece "facts": what tacho has worked out about the whole of "main", before the page's own filters.
 * Where there is a piece "facts-inlines", it says the same of the profiles with inlined functions.
 */
export interface Facts {
  title: string;
  baseTitle: string | null;
  warnings: string[];
  /** Null unless the profile was recorded. */
  sampling: Sampling | null;
  /** Those of working threads first, and then the longest first. */
  waits: WaitSite[];
  /** No thread can have been running for most of the time. */
  mostlyWaited: boolean;
  comparisonWarnings: string[];
  /** The command that made the page had filters. */
  wasFiltered: boolean;
  rankWarnings: string[];
  mpiCalls: MpiCall[];
  /** Null unless floating-point exceptions were counted. */
  exceptions: ExceptionFacts | null;

  // The rest is only in a comparison. A function and the compiler's clones of it are one group, named by its leader.

  /** By function of "main": the leader of its group in "base", or -1. */
  baseOf?: number[];
  /** By function of "main", and of "base": the leader of its group in the same profile. */
  leaderOf?: number[];
  baseLeaderOf?: number[];
  /** The event that `withinNoise` is about: the first that both profiles have. */
  comparedEvent?: string;
  /** By function of "main": sampling alone could explain the change in its group's self cost. Only if sampled. */
  withinNoise?: boolean[];
  /** The same for inclusive cost. */
  inclusiveWithinNoise?: boolean[];
  /** By function of "base": the same for self cost. */
  baseWithinNoise?: boolean[];
}

/** The index of a profile's piece, as src/page/columns.c writes it. */
interface Layout {
  stringBytes: number;
  tables: Record<string, { length: number; columns: Record<string, Column>; costs?: (Column | null)[] }>;
}

/** `stored` is the bytes of a cell in the piece, and `wide` says that the model holds it as a double. */
interface Column {
  offset: number;
  stored: 1 | 2 | 4 | 8;
  wide: boolean;
}

const CELLS = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: Float64Array };
const TRAILER_BYTES = 8;

function element(name: string): HTMLElement | null {
  return document.getElementById(`piece-${name}`);
}

async function inflate(piece: HTMLElement): Promise<ArrayBuffer> {
  const text = atob(piece.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

function decodeText(buffer: ArrayBuffer, start = 0, length?: number): string {
  return new TextDecoder().decode(new Uint8Array(buffer, start, length));
}

function decodeProfile(buffer: ArrayBuffer): Profile {
  const layoutStart = Number(new DataView(buffer).getBigUint64(buffer.byteLength - TRAILER_BYTES, true));
  const layout: Layout = JSON.parse(decodeText(buffer, layoutStart, buffer.byteLength - TRAILER_BYTES - layoutStart));
  const tables = Object.entries(layout.tables).map(([name, { length, columns, costs }]) => {
    const read = ({ offset, stored, wide }: Column) => {
      const cells = new CELLS[stored](buffer, offset, length);
      return wide ? new Float64Array(cells) : new Uint32Array(cells);
    };
    const table = Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, read(column)]));
    return [name, { ...table, length, costs: costs?.map((column) => column && read(column)) }];
  });
  const strings = decodeText(buffer, 0, layout.stringBytes).split("\0").slice(0, -1);
  return { strings, ...Object.fromEntries(tables) };
}

const loaded = new Map<string, Promise<unknown>>();

function load<Value>(name: string, decode: (buffer: ArrayBuffer) => Value): Promise<Value | null> {
  const piece = element(name);
  if (!piece) return Promise.resolve(null);
  if (!loaded.has(name)) loaded.set(name, inflate(piece).then(decode));
  return loaded.get(name) as Promise<Value>;
}

export function hasPiece(name: string): boolean {
  return element(name) !== null;
}

/** Null if the page has no such piece: there are "-inlines" only for profiles with inlined functions. */
export function loadProfile(name: ProfileName): Promise<Profile | null> {
  return load(name, decodeProfile);
}

export function loadJson<Shape>(name: string): Promise<Shape | null> {
  return load(name, (buffer) => JSON.parse(decodeText(buffer)));
}

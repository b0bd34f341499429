// The facts of a profile that pass the filters.
import type { CostEvent } from "./events";
import { Measure } from "./measure";
import { lazy, memo } from "./memo";
import { FIRST_WAITING_STATE, type Profile } from "./profile";

/** Ids, or null for all. A rank is its number. */
export interface Filter {
  process: number | null;
  thread: number | null;
  rank: number | null;
  part: number | null;
  /** Nanoseconds since the run's start. Only samples have times. */
  time: [number, number] | null;
}

export const NO_FILTER: Filter = { process: null, thread: null, rank: null, part: null, time: null };

interface Facts {
  length: number;
  thread: Uint32Array;
  part: Uint32Array;
}

function isSamePart({ parts }: Profile, left: number, right: number): boolean {
  return parts.number[left] === parts.number[right] && parts.label[left] === parts.label[right];
}

export class Scope {
  /** By thread id: 1 if it passes. */
  readonly threads: Uint8Array;
  /** By part id. A part stands for those of its number and label in every run, such as each rank's. */
  readonly parts: Uint8Array;

  constructor(
    readonly profile: Profile,
    readonly filter: Filter,
  ) {
    const { parts, processes } = profile;
    this.parts = Uint8Array.from(parts.number, (_number, id) => Number(isSamePart(profile, id, filter.part ?? id)));
    this.threads = Uint8Array.from(profile.threads.process, (process, thread) =>
      Number(
        (filter.thread ?? thread) === thread &&
          (filter.process ?? process) === process &&
          (filter.rank === null || (processes.has_rank[process] === 1 && processes.rank[process] === filter.rank)),
      ),
    );
  }

  readonly measure = memo((event: CostEvent) => new Measure(this, event));

  includes(facts: Facts, row: number): boolean {
    return this.threads[facts.thread[row]] === 1 && this.parts[facts.part[row]] === 1;
  }

  /** How long each sample lasts, in nanoseconds; null if samples are instants. */
  readonly durations = lazy(() => {
    const { events, samples, strings } = this.profile;
    return samples.costs[events.name.findIndex((name) => strings[name] === "wall")] ?? null;
  });

  /** By sample: the share of it that passes, since a long wait can straddle an end of the time range.
   * A single sample of a running thread goes by its start, as in reports. */
  readonly sampleShares = lazy(() => {
    const { count, part, state, thread, time } = this.profile.samples;
    const { parts, threads } = this;
    const durations = this.durations();
    const range = this.filter.time;
    const [from, to] = range ?? [0, 0];
    const shares = new Float64Array(time.length);
    for (let row = 0; row < shares.length; row++) {
      if (!threads[thread[row]] || !parts[part[row]]) continue;
      if (!range) {
        shares[row] = 1;
        continue;
      }
      const start = time[row];
      const duration = durations && (count[row] !== 1 || state[row] >= FIRST_WAITING_STATE) ? durations[row] : 0;
      if (duration > 0)
        shares[row] = Math.max(0, Math.min(start + duration, to) - Math.max(start, from)) / duration || 0;
      else if (start >= from && start < to) shares[row] = 1;
    }
    return shares;
  });

  /** Incoming calls by function; NaN where they were not counted. */
  readonly calls = lazy(() => {
    const { calls, functions, locations, selves, totals } = this.profile;
    const counts = new Float64Array(functions.length).fill(NaN);
    if (calls.length || (selves.length && totals.length)) {
      for (const location of selves.location) counts[locations.function[location]] = 0;
      for (const location of calls.site) counts[locations.function[location]] = 0;
      for (const id of totals.function) counts[id] = 0;
    }
    for (const location of calls.target) counts[locations.function[location]] = NaN;
    for (let row = 0; row < calls.length; row++) {
      const callee = locations.function[calls.target[row]];
      if (!Number.isNaN(calls.count[row]))
        counts[callee] = (counts[callee] || 0) + (this.includes(calls, row) ? calls.count[row] : 0);
    }
    return counts;
  });
}

// What threads were doing over time, whatever the filters: timed samples, summed into columns of equal length.
import { Buckets } from "./buckets";
import { lazy, memo } from "./memo";
import { type Profile, STATE_NAMES } from "./profile";

/** Nanoseconds since the run's start. */
export type Span = [from: number, to: number];

export const STATE_COUNT = STATE_NAMES.length;

/** By sample: wall time, or for want of that any other time. Null if samples are instants. */
function durationsOf({ events, samples, strings }: Profile): Float64Array | null {
  const timed = Array.from(events.name.keys()).filter(
    (event) => strings[events.unit[event]] === "nanoseconds" && events.scale[event] === 1 && samples.costs[event],
  );
  return samples.costs[timed.find((event) => strings[events.name[event]] === "wall") ?? timed[0]] ?? null;
}

export class Activity {
  readonly durations: Float64Array | null;
  /** Of all timed samples. */
  readonly span: Span = [0, 0];
  readonly untimedCount: number = 0;
  /** The ids of the threads that have timed samples. */
  readonly threads: number[];
  /** When each part that has timed samples begins, in that order. None unless a run has several. */
  readonly parts: { id: number; start: number }[];
  /** By state: 1 if a timed sample has it. */
  readonly hasState = new Uint8Array(STATE_COUNT);

  constructor(readonly profile: Profile) {
    const { samples, threads } = profile;
    const durations = (this.durations = durationsOf(profile));
    const partStarts = new Float64Array(profile.parts.length).fill(Infinity);
    const isTimed = new Uint8Array(threads.length);
    let end = 0;
    for (let row = 0; row < samples.length; row++) {
      const time = samples.time[row];
      if (Number.isNaN(time)) {
        this.untimedCount++;
        continue;
      }
      end = Math.max(end, time + (durations?.[row] || 1));
      if (time < partStarts[samples.part[row]]) partStarts[samples.part[row]] = time;
      isTimed[samples.thread[row]] = 1;
      if (!durations || durations[row] > 0) this.hasState[samples.state[row]] = 1;
    }
    // A run that was sampled from its start is shown from 0, and one that began late from its first sample.
    const start = partStarts.reduce((first, time) => Math.min(first, time), end);
    this.span = [start > 0 && start < end / 4 ? 0 : start, end];
    this.threads = Array.from(isTimed.keys()).filter((thread) => isTimed[thread]);
    const parts = Array.from(partStarts, (start, id) => ({ id, start }))
      .filter(({ id, start }) => id && start < Infinity)
      .sort((left, right) => left.start - right.start);
    this.parts = parts.some(({ id }) => profile.parts.number[id] > 1) ? parts : [];
  }

  private readonly byThread = lazy(() => {
    const { samples, threads } = this.profile;
    return new Buckets(threads.length, samples.length, (row) => samples.thread[row]);
  });

  /**
   * For each column, STATE_COUNT numbers: how many of the threads were in that state, on average. A sample that is an
   * instant counts as a whole column. With `holds`, only the samples whose stack node has a 1 there count.
   */
  columns(threads: number[], [from, to]: Span, count: number, holds?: Uint8Array): Float64Array {
    const { durations } = this;
    const { node, state, time } = this.profile.samples;
    const { rows, starts } = this.byThread();
    const scale = count / (to - from);
    const sums = new Float64Array((count + 1) * STATE_COUNT);
    // Whole columns are noted only where they begin and end, so that a long wait costs no more than a short one.
    const steps = new Int32Array((count + 1) * STATE_COUNT);
    for (const thread of threads) {
      for (let at = starts[thread], end = starts[thread + 1]; at < end; at++) {
        const row = rows[at];
        if (holds && !holds[node[row]]) continue;
        const start = durations ? (time[row] - from) * scale : Math.floor((time[row] - from) * scale);
        const left = Math.max(0, start);
        const right = Math.min(count, start + (durations ? durations[row] * scale : 1));
        if (!(left < right)) continue;
        const first = left | 0;
        const last = right | 0;
        sums[first * STATE_COUNT + state[row]] += first - left;
        sums[last * STATE_COUNT + state[row]] += right - last;
        if (first === last) continue;
        steps[first * STATE_COUNT + state[row]]++;
        steps[last * STATE_COUNT + state[row]]--;
      }
    }
    for (let at = 0; at < count * STATE_COUNT; at++) {
      if (at >= STATE_COUNT) steps[at] += steps[at - STATE_COUNT];
      sums[at] += steps[at];
    }
    return sums.subarray(0, count * STATE_COUNT);
  }

  /** The sample of a thread that covers a time, or else the nearest one within `reach`; -1 if there is none. */
  sampleAt(thread: number, moment: number, reach: number): number {
    const { time } = this.profile.samples;
    let best = -1;
    let least = reach;
    for (const row of this.byThread().get(thread)) {
      const distance = Math.max(time[row] - moment, moment - time[row] - (this.durations?.[row] || 0), 0);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }
}

export const activityOf = memo((profile: Profile) => new Activity(profile));

// What threads were doing over time, whatever the filters: timed samples, summed into columns of equal length.
import { Buckets } from "./buckets";
import { memo } from "./memo";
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

/** Many short loops are compiled sooner than one long one. */
const BATCH_ROWS = 4096;

function chosenRows(thread: Uint32Array, isChosen: Uint8Array, first: number, batch: Uint32Array): Uint32Array {
  const end = Math.min(thread.length, first + batch.length);
  let count = 0;
  for (let row = first; row < end; row++) if (isChosen[thread[row]]) batch[count++] = row;
  return batch.subarray(0, count);
}

class Columns {
  private readonly sums: Float64Array;
  /** Whole columns are noted only where they begin and end, so that a long wait costs no more than a short one. */
  private readonly steps: Int32Array;

  constructor(
    private readonly activity: Activity,
    private readonly view: Span,
    private readonly count: number,
    private readonly holds?: Uint8Array,
  ) {
    this.sums = new Float64Array((count + 1) * STATE_COUNT);
    this.steps = new Int32Array((count + 1) * STATE_COUNT);
  }

  add(rows: Uint32Array): void {
    const { count, holds, steps, sums } = this;
    const { durations } = this.activity;
    const { node, state, time } = this.activity.profile.samples;
    const from = this.view[0];
    const scale = count / (this.view[1] - from);
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (holds && !holds[node[row]]) continue;
      const start = durations ? (time[row] - from) * scale : Math.floor((time[row] - from) * scale);
      const end = start + (durations ? durations[row] * scale : 1);
      if (!(start < count && end > 0 && start < end)) continue;
      const left = start > 0 ? start : 0;
      const right = end < count ? end : count;
      const first = (left | 0) * STATE_COUNT + state[row];
      const last = (right | 0) * STATE_COUNT + state[row];
      if (first === last) {
        sums[first] += right - left;
        continue;
      }
      sums[first] -= left - (left | 0);
      sums[last] += right - (right | 0);
      steps[first]++;
      steps[last]--;
    }
  }

  finish(): Float64Array {
    const { count, steps, sums } = this;
    for (let at = 0; at < count * STATE_COUNT; at++) {
      if (at >= STATE_COUNT) steps[at] += steps[at - STATE_COUNT];
      sums[at] += steps[at];
    }
    return sums.subarray(0, count * STATE_COUNT);
  }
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
  private readonly byThread: Buckets;
  private recent: { key: string; holds?: Uint8Array; columns: Float64Array }[] = [];

  constructor(readonly profile: Profile) {
    const { samples, threads } = profile;
    const durations = (this.durations = durationsOf(profile));
    const partStarts = new Float64Array(profile.parts.length).fill(Infinity);
    const isTimed = new Uint8Array(threads.length);
    const { part, state, thread, time } = samples;
    const { hasState } = this;
    this.byThread = new Buckets(threads.length, thread.length, (row) => thread[row]);
    let end = 0;
    for (let row = 0; row < time.length; row++) {
      const start = time[row];
      if (Number.isNaN(start)) {
        this.untimedCount++;
        continue;
      }
      const duration = durations ? durations[row] : 1;
      const stop = start + (duration > 0 ? duration : 1);
      if (stop > end) end = stop;
      if (start < partStarts[part[row]]) partStarts[part[row]] = start;
      isTimed[thread[row]] = 1;
      if (duration > 0) hasState[state[row]] = 1;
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

  /**
   * For each column, STATE_COUNT numbers: how many of the threads were in that state, on average. A sample that is an
   * instant counts as a whole column. With `holds`, only the samples whose stack node has a 1 there count.
   */
  columns(threads: number[], view: Span, count: number, holds?: Uint8Array): Float64Array {
    if (threads.length === 1) return this.sum(threads, view, count, holds);
    // With one process, its track and the summary ask the same question one after the other.
    const key = [...view, count, ...threads].join();
    const known = this.recent.find((answer) => answer.key === key && answer.holds === holds);
    if (known) return known.columns;
    const columns = this.sum(threads, view, count, holds);
    this.recent = [{ key, holds, columns }, ...this.recent.slice(0, 1)];
    return columns;
  }

  private sum(threads: number[], view: Span, count: number, holds?: Uint8Array): Float64Array {
    const columns = new Columns(this, view, count, holds);
    if (threads.length === 1) {
      columns.add(this.byThread.get(threads[0]));
      return columns.finish();
    }
    // Reading all samples in order is faster than jumping among them, thread by thread.
    const isChosen = new Uint8Array(this.profile.threads.length);
    for (const id of threads) isChosen[id] = 1;
    const { thread } = this.profile.samples;
    const batch = new Uint32Array(BATCH_ROWS);
    for (let first = 0; first < thread.length; first += BATCH_ROWS)
      columns.add(chosenRows(thread, isChosen, first, batch));
    return columns.finish();
  }

  /** The sample of a thread that covers a time, or else the nearest one within `reach`; -1 if there is none. */
  sampleAt(thread: number, moment: number, reach: number): number {
    const { time } = this.profile.samples;
    let best = -1;
    let least = reach;
    for (const row of this.byThread.get(thread)) {
      const distance = Math.max(time[row] - moment, moment - time[row] - (this.durations?.[row] || 0), 0);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }
}

export const activityOf = memo((profile: Profile) => new Activity(profile));

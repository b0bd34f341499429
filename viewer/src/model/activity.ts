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

/** The samples of one thread, side by side: in the profile those of all threads are mixed. */
interface Lane {
  rows: Uint32Array;
  time: Float64Array;
  durations: Float64Array | null;
  node: Uint32Array;
  state: Uint8Array;
}

interface KnownColumns {
  key: string;
  holds?: Uint8Array;
  byLane: Map<Lane, Float64Array>;
}

function gather<Cells extends Float64Array | Uint32Array | Uint8Array>(
  cells: Cells,
  column: ArrayLike<number>,
  rows: Uint32Array,
): Cells {
  for (let at = 0; at < rows.length; at++) cells[at] = column[rows[at]];
  return cells;
}

class Columns {
  private readonly sums: Float64Array;
  /** Whole columns are noted only where they begin and end, so that a long wait costs no more than a short one. */
  private readonly steps: Int32Array;

  constructor(
    private readonly view: Span,
    private readonly count: number,
    private readonly holds?: Uint8Array,
  ) {
    this.sums = new Float64Array((count + 1) * STATE_COUNT);
    this.steps = new Int32Array((count + 1) * STATE_COUNT);
  }

  add({ durations, node, state, time }: Lane): void {
    const { count, holds, steps, sums } = this;
    const from = this.view[0];
    const scale = count / (this.view[1] - from);
    for (let row = 0; row < time.length; row++) {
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

  addFinished(columns: Float64Array): void {
    for (let at = 0; at < columns.length; at++) this.sums[at] += columns[at];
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
  /** By thread id. */
  private readonly lanes: Lane[];
  /** The latest columns of each lane: of all its samples, and of those that `holds` chose. */
  private readonly latest: Partial<Record<"all" | "held", KnownColumns>> = {};

  constructor(readonly profile: Profile) {
    const { samples, threads } = profile;
    const durations = (this.durations = durationsOf(profile));
    const partStarts = new Float64Array(profile.parts.length).fill(Infinity);
    const isTimed = new Uint8Array(threads.length);
    const { part, state, thread, time } = samples;
    const { hasState } = this;
    const byThread = new Buckets(threads.length, thread.length, (row) => thread[row]);
    this.lanes = Array.from({ length: threads.length }, (_item, id) => {
      const rows = byThread.get(id);
      return {
        rows,
        time: gather(new Float64Array(rows.length), time, rows),
        durations: durations && gather(new Float64Array(rows.length), durations, rows),
        node: gather(new Uint32Array(rows.length), samples.node, rows),
        state: gather(new Uint8Array(rows.length), state, rows),
      };
    });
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
    const known = this.knownColumns(view, count, holds);
    const total = new Columns(view, count, holds);
    for (const id of threads) {
      const lane = this.lanes[id];
      // The summary and a thread's own track share its columns, if they are smaller than its samples.
      if (lane.rows.length < count * STATE_COUNT) {
        total.add(lane);
        continue;
      }
      let columns = known.get(lane);
      if (!columns) {
        const own = new Columns(view, count, holds);
        own.add(lane);
        known.set(lane, (columns = own.finish()));
      }
      total.addFinished(columns);
    }
    return total.finish();
  }

  private knownColumns(view: Span, count: number, holds?: Uint8Array): Map<Lane, Float64Array> {
    const [kind, key] = [holds ? "held" : "all", [...view, count].join()] as const;
    let known = this.latest[kind];
    if (known?.key !== key || known.holds !== holds) known = this.latest[kind] = { key, holds, byLane: new Map() };
    return known.byLane;
  }

  /** The sample of a thread that covers a time, or else the nearest one within `reach`; -1 if there is none. */
  sampleAt(thread: number, moment: number, reach: number): number {
    const { time } = this.profile.samples;
    let best = -1;
    let least = reach;
    for (const row of this.lanes[thread].rows) {
      const distance = Math.max(time[row] - moment, moment - time[row] - (this.durations?.[row] || 0), 0);
      if (distance < least) [best, least] = [row, distance];
    }
    return best;
  }
}

export const activityOf = memo((profile: Profile) => new Activity(profile));

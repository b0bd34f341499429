// The time of OpenMP teams' threads, split into work and the kinds of loss. src/analyse/openmp.c has the same.
import { memo } from "./memo";
import { type Profile, STATE_NAMES } from "./profile";
import type { Scope } from "./scope";
import { stacksOf } from "./stacks";

/** In the order of a sample's `openmp`, which counts from 1. */
export const KINDS = ["work", "overhead", "imbalance", "insufficient", "barrier", "sync", "other"] as const;
export type Kind = (typeof KINDS)[number];

const RUN_QUEUE = STATE_NAMES.indexOf("run queue");
const RUNTIME_PREFIX = "[OpenMP ";
/** Below this share, a wait for a processor counts as what the thread was doing. */
const CROWDED_SHARE = 0.1;

/** Nanoseconds. The id is of a region's function, with 0 for serial code; of a thread; or of a function. */
export type Split = Record<Kind | "total" | "id", number>;

class Splits extends Map<number, Split> {
  add(id: number, kind: Kind, time: number): void {
    if (!(time > 0)) return;
    const split = this.get(id) ?? emptySplit(id);
    if (!split.total) this.set(id, split);
    split[kind] += time;
    split.total += time;
  }

  get rows(): Split[] {
    return [...this.values()].sort((left, right) => right.total - left.total || left.id - right.id);
  }
}

function emptySplit(id: number): Split {
  return { id, total: 0, work: 0, overhead: 0, imbalance: 0, insufficient: 0, barrier: 0, sync: 0, other: 0 };
}

export const hasTeam = memo((profile: Profile) => largestTeam(profile) > 0 || profile.samples.openmp.some(Boolean));

/** 0 if the page was made with a filter that left no master. */
export const largestTeam = memo(({ threads }: Profile) => threads.team.reduce((most, team) => Math.max(most, team), 0));

/** Visits the samples of teams' threads. Before its first region, a master does serial work. */
function eachSample(scope: Scope, isCrowded: boolean, visit: (row: number, kind: Kind, time: number) => void): void {
  const { samples, threads } = scope.profile;
  const durations = scope.durations();
  if (!durations || !hasTeam(scope.profile)) return;
  const shares = scope.sampleShares();
  for (let row = 0; row < samples.length; row++) {
    const time = shares[row] * durations[row];
    if (!(time > 0) || !(samples.openmp[row] || threads.team[samples.thread[row]])) continue;
    const isQueued = isCrowded && samples.state[row] === RUN_QUEUE;
    visit(row, isQueued ? "other" : (KINDS[Math.max(0, samples.openmp[row] - 1)] ?? "other"), time);
  }
}

/** By master: how many workers it has, of those that the filters leave. They are idle until they are started. */
function countWorkers({ profile, threads: passes }: Scope): Uint32Array {
  const { process, team } = profile.threads;
  const present = new Uint32Array(profile.processes.length);
  process.forEach((id, thread) => (present[id] += passes[thread]));
  return team.map((size, thread) => Math.max(0, Math.min(size, present[process[thread]]) - 1));
}

export interface TeamTime {
  /** Its total is 0 if no team's thread passes the filters. */
  whole: Split;
  regions: Split[];
  threads: Split[];
  /** Of the total, spent waiting for a processor. */
  queued: number;
  /** So much that it all counts as other. */
  isCrowded: boolean;
}

export const teamTimeOf = memo((scope: Scope): TeamTime => {
  const { openmp, region, state, thread } = scope.profile.samples;
  let [total, queued] = [0, 0];
  eachSample(scope, false, (row, _kind, time) => {
    total += time;
    if (state[row] === RUN_QUEUE) queued += time;
  });
  const isCrowded = queued > total * CROWDED_SHARE;
  const workers = countWorkers(scope);
  const [regions, threads, whole] = [new Splits(), new Splits(), new Splits()];
  eachSample(scope, isCrowded, (row, kind, time) => {
    regions.add(region[row], kind, time);
    threads.add(thread[row], kind, time);
    if (!openmp[row]) regions.add(0, "insufficient", time * workers[thread[row]]);
  });
  for (const split of regions.values()) for (const kind of KINDS) whole.add(0, kind, split[kind]);
  return { whole: whole.get(0) ?? emptySplit(0), regions: regions.rows, threads: threads.rows, queued, isCrowded };
});

/** By node: the innermost one above the runtime's frame. */
const callersOfRuntime = memo((profile: Profile) => {
  const { functionOf, parent } = stacksOf(profile);
  const isRuntime = profile.functions.name.map((name) => Number(profile.strings[name].startsWith(RUNTIME_PREFIX)));
  const callers = new Uint32Array(parent.length);
  for (let node = 1; node < callers.length; node++) {
    const above = callers[parent[node]];
    callers[node] = isRuntime[functionOf[node]] || above !== parent[node] ? above : node;
  }
  return callers;
});

/** Time in the runtime is its caller's own. Insufficient parallelism goes to the serial code that ran. */
function timesByNode(scope: Scope): Record<Kind, Float64Array> {
  const { nodes, processes, samples, threads } = scope.profile;
  const { isCrowded } = teamTimeOf(scope);
  const processOf = (row: number): number => threads.process[samples.thread[row]];
  const isSerial = (row: number): boolean => threads.team[samples.thread[row]] > 0 && !samples.region[row];
  const [serial, lost] = [new Float64Array(processes.length), new Float64Array(processes.length)];
  eachSample(scope, isCrowded, (row, kind, time) => {
    if (kind === "insufficient") lost[processOf(row)] += time;
    else if (samples.openmp[row] && isSerial(row)) serial[processOf(row)] += time;
  });
  const times = Object.fromEntries(KINDS.map((kind) => [kind, new Float64Array(nodes.length)]));
  const [callers, workers] = [callersOfRuntime(scope.profile), countWorkers(scope)];
  eachSample(scope, isCrowded, (row, kind, time) => {
    if (kind === "insufficient") return;
    const node = callers[samples.node[row]];
    times[kind][node] += time;
    if (!samples.openmp[row]) times.insufficient[node] += time * workers[samples.thread[row]];
    else if (isSerial(row)) times.insufficient[node] += (time * lost[processOf(row)]) / serial[processOf(row)];
  });
  return times as Record<Kind, Float64Array>;
}

export const functionTimeOf = memo((scope: Scope) => {
  const { functionOf, isOutermost, parent } = stacksOf(scope.profile);
  const [self, inclusive] = [new Splits(), new Splits()];
  const times = timesByNode(scope);
  for (const kind of KINDS) {
    const below = times[kind].slice();
    for (let node = parent.length - 1; node > 0; node--) {
      self.add(functionOf[node], kind, times[kind][node]);
      if (isOutermost[node]) inclusive.add(functionOf[node], kind, below[node]);
      below[parent[node]] += below[node];
    }
  }
  return { self: self.rows, inclusive: inclusive.rows };
});

export function lossOf(split: Split): number {
  return split.total - split.work;
}

export function largestLoss(split: Split): Kind {
  return KINDS.slice(1).reduce((largest, kind) => (split[kind] > split[largest] ? kind : largest));
}

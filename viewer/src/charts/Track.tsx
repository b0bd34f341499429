// One strip of the timeline: states stacked in each column, and beneath them a line where a function was on the stack.
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatShare } from "../format";
import { type Activity, type Span, STATE_COUNT } from "../model/activity";
import { FIRST_WAITING_STATE } from "../model/profile";
import { type Surface, useCanvas } from "../parts/useCanvas";

/** A track fills about half of the window, so a column is about half as many pixels wide. */
const WINDOW_PIXELS_PER_COLUMN = 4;
const PRESENCE_HEIGHT = 3;
/** Samples overlap a little, which is no reason to scale for one more thread. */
const OVERSHOOT = 0.25;
const FAINTEST_PRESENCE = 0.25;

export function stateVariable(state: number): string {
  return `--state-${state}`;
}

/** It follows the window and not the track, so that columns can be summed before there is a track. */
export function columnCount(): number {
  return Math.ceil(innerWidth / WINDOW_PIXELS_PER_COLUMN);
}

interface Props {
  activity: Activity;
  threads: number[];
  view: Span;
  /** By stack node: 1 where the selected function is on the stack. */
  holds: Uint8Array;
  /** Shows how many threads ran, in place of what one thread did. */
  isSummary?: boolean;
}

function sumOfStates(columns: Float64Array, column: number, stateCount: number): number {
  let sum = 0;
  for (let state = 0; state < stateCount; state++) sum += columns[column * STATE_COUNT + state];
  return sum;
}

/** Gives the number of threads that fills the height. */
function draw(
  { context, width, height, style }: Surface,
  columns: Float64Array,
  presence: Float64Array,
  isSummary: boolean,
  threadCount: number,
): number {
  const count = columns.length / STATE_COUNT;
  const stateCount = isSummary ? FIRST_WAITING_STATE : STATE_COUNT;
  const totals = Float64Array.from({ length: count }, (_item, column) => sumOfStates(columns, column, stateCount));
  const peak = isSummary ? Math.max(1, Math.min(threadCount, Math.ceil(Math.max(...totals) - OVERSHOOT))) : 1;
  const floor = height - PRESENCE_HEIGHT - 1;
  const density = devicePixelRatio;
  const snap = (pixels: number): number => Math.round(pixels * density) / density;
  const fillColumn = (column: number, top: number, bottom: number): void => {
    const left = snap((column * width) / count);
    if (top < bottom) context.fillRect(left, top, snap(((column + 1) * width) / count) - left, bottom - top);
  };
  const stacked = new Float64Array(count);
  for (let state = 0; state < stateCount; state++) {
    context.fillStyle = style(stateVariable(state));
    for (let column = 0; column < count; column++) {
      const size = (floor * columns[column * STATE_COUNT + state]) / Math.max(peak, totals[column]);
      if (size < 1e-6) continue;
      // Work in a column is never too small to see.
      const top = Math.max(stacked[column] + size, state < FIRST_WAITING_STATE ? 1 : 0);
      fillColumn(column, snap(floor - Math.min(floor, top)), snap(floor - stacked[column]));
      stacked[column] = top;
    }
  }
  context.fillStyle = style("--presence");
  for (let column = 0; column < count; column++) {
    const share = sumOfStates(presence, column, stateCount) / Math.max(1, totals[column]);
    if (share < 1e-9) continue;
    context.globalAlpha = FAINTEST_PRESENCE + (1 - FAINTEST_PRESENCE) * Math.min(1, share);
    fillColumn(column, height - PRESENCE_HEIGHT, height);
  }
  return peak;
}

/** The strip, and after it how much of the time in view was spent running. */
export function Track({ activity, threads, view, holds, isSummary = false }: Props): JSX.Element {
  const count = columnCount();
  const most = threads.reduce((sum, id) => sum + (activity.profile.threads.count[id] || 1), 0);
  const inputs = [activity, threads.join(), ...view, count];
  const columns = useMemo(() => activity.columns(threads, view, count), inputs);
  const presence = useMemo(() => activity.columns(threads, view, count, holds), [...inputs, holds]);
  const [peak, setPeak] = useState(1);
  const canvas = useCanvas(
    (surface) => setPeak(draw(surface, columns, presence, isSummary, most)),
    [columns, presence],
  );
  let running = 0;
  for (let column = 0; column < count; column++) running += sumOfStates(columns, column, FIRST_WAITING_STATE) / count;
  return (
    <>
      <span class="timeline-plot">
        <canvas ref={canvas.ref} />
        {isSummary && activity.durations && <span class="timeline-peak">{peak}</span>}
      </span>
      <span
        class="timeline-figure"
        title={
          isSummary ? "Threads running, on average over the time in view" : "Share of the time in view spent running"
        }
        data-running={running * (view[1] - view[0])}
      >
        {activity.durations &&
          (isSummary ? running.toFixed(running < 100 ? 2 : 0) : formatShare(Math.min(running, most), most))}
      </span>
    </>
  );
}

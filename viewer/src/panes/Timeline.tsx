import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatMoment, lengthOf } from "../charts/timeAxis";
import { Legend, SampleFacts } from "../charts/timelineText";
import { TimeMarks } from "../charts/TimeMarks";
import { columnCount, Track } from "../charts/Track";
import { type TimeControls, useTimeControls } from "../charts/useTimeControls";
import "../charts/charts.css";
import { formatCount, formatTime } from "../format";
import { processLabel, threadLabel } from "../labels";
import { type Activity, activityOf } from "../model/activity";
import { memo } from "../model/memo";
import { stacksOf } from "../model/stacks";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Tooltip } from "../parts/Tooltip";
import { useSize } from "../parts/useSize";
import { VirtualList } from "../parts/VirtualList";
import { filters, profile, scope, selected } from "../state";
import "./Timeline.css";

/** A process's heading, or the track of one of its threads. */
interface Line {
  kind: "process" | "thread";
  id: number;
  threads: number[];
}

/** Tracks share this height, within these bounds. */
const HEIGHTS = { shared: 400, least: 24, most: 44 };
/** The tooltip finds a sample this many pixels away. */
const REACH = 2;

const linesOf = memo(({ profile, threads }: Activity): Line[] => {
  const byProcess = new Map<number, number[]>();
  for (const thread of threads) {
    const siblings = byProcess.get(profile.threads.process[thread]) ?? [];
    byProcess.set(profile.threads.process[thread], siblings);
    siblings.push(thread);
  }
  return [...byProcess].flatMap(([process, members]): Line[] => [
    { kind: "process", id: process, threads: members },
    ...members
      .sort((left, right) => profile.threads.tid[left] - profile.threads.tid[right])
      .map((id): Line => ({ kind: "thread", id, threads: [id] })),
  ]);
});

/** By stack node: 1 where the selected function is on the stack. */
const holdsSelected = computed(() => {
  const isSelected = new Uint8Array(profile.value.functions.length);
  isSelected[selected.value] = 1;
  return stacksOf(profile.value).holding(isSelected);
});

function toggleFilter({ kind, id }: Line): void {
  const isChosen = filters[kind].value === id;
  // Other filters on threads could leave nothing.
  if (!isChosen) for (const other of [filters.process, filters.rank, filters.thread]) other.go(null);
  filters[kind].go(isChosen ? null : id);
}

function LineLabel({ line }: { line: Line }): JSX.Element {
  const { kind, id } = line;
  const label = (kind === "thread" ? threadLabel : processLabel)(profile.value, id);
  return (
    <button
      class={`timeline-label clipped ${kind}`}
      tabIndex={-1}
      title={`${label}\nClick to filter to this ${kind}, and again to undo`}
      aria-pressed={filters[kind].value === id}
      onClick={() => toggleFilter(line)}
      onMouseDown={(event) => event.preventDefault()}
      onDblClick={(event) => event.stopPropagation()}
    >
      {label}
    </button>
  );
}

function Bar({ controls, step }: { controls: TimeControls; step: number }): JSX.Element {
  const { range, view, isZoomed, show, zoom } = controls;
  const detail = range
    ? `${range.map((time) => formatMoment(time, step, view)).join(" to ")}: ${formatTime(lengthOf(range))}`
    : "Drag, or press Shift with ← →, to filter every pane by time";
  return (
    <PaneBar title="Timeline" detail={detail}>
      <button disabled={!range} title="Key: Escape" onClick={() => filters.time.go(null)}>
        Clear range
      </button>
      <span class="segmented" role="group" aria-label="Zoom">
        <button disabled={!isZoomed} aria-label="Zoom out" title="Key: -" onClick={() => zoom(1 / 2)}>
          −
        </button>
        <button aria-label="Zoom in" title="Key: +, or Ctrl with the wheel" onClick={() => zoom(2)}>
          +
        </button>
        <button disabled={!range} onClick={() => range && show(range)}>
          Zoom to range
        </button>
        <button disabled={!isZoomed} onClick={() => show([0, Infinity])}>
          Whole run
        </button>
      </span>
    </PaneBar>
  );
}

function Tracks({ activity }: { activity: Activity }): JSX.Element {
  const plot = useRef<HTMLDivElement>(null);
  const { width } = useSize(plot);
  const controls = useTimeControls(activity.span, () => plot.current?.getBoundingClientRect() ?? new DOMRect());
  const { view } = controls;
  const pixel = lengthOf(view) / (width || 1);
  const [current, setCurrent] = useState(-1);
  const [pointer, setPointer] = useState<{ x: number; y: number; thread: number }>();

  const lines = linesOf(activity);
  const passes = (thread: number): boolean => scope.value.threads[thread] === 1;
  const passing = activity.threads.filter(passes);
  const track = { activity, view, holds: holdsSelected.value };

  const onPointerMove = (event: PointerEvent): void => {
    controls.onPointerMove(event);
    const thread = (event.target as Element).closest(".timeline-plot")?.closest<HTMLElement>("[data-thread]")
      ?.dataset.thread;
    setPointer(thread && !event.buttons ? { x: event.clientX, y: event.clientY, thread: Number(thread) } : undefined);
  };
  const moment = pointer ? controls.timeAt(pointer.x) : 0;
  const sample = pointer ? activity.sampleAt(pointer.thread, moment, REACH * pixel) : -1;

  return (
    <div class="pane">
      <Bar controls={controls} step={pixel} />
      {activity.untimedCount > 0 && (
        <Notice kind="doubt">
          Samples with no time are not drawn, and a range leaves them out: {formatCount(activity.untimedCount)}.
        </Notice>
      )}
      <div
        class={`timeline ${activity.parts.length ? "has-parts" : ""}`}
        onWheel={controls.onWheel}
        onPointerDown={controls.onPointerDown}
        onPointerMove={onPointerMove}
        onPointerUp={controls.onPointerUp}
        onPointerCancel={controls.onPointerCancel}
        onPointerLeave={() => setPointer(undefined)}
      >
        <div class="timeline-summary">
          <span class="timeline-label">
            <strong>Threads running</strong>
            <div class="muted">
              of {formatCount(passing.length)}
              {passing.length < activity.threads.length && " chosen"}
            </div>
          </span>
          <Track {...track} threads={passing} isSummary />
        </div>
        <VirtualList
          label="Threads"
          count={lines.length}
          rowHeight={Math.max(HEIGHTS.least, Math.min(HEIGHTS.most, Math.floor(HEIGHTS.shared / lines.length)))}
          current={current}
          onMove={(index, isByKey) => isByKey && setCurrent(index)}
          onOpen={(index) => index === current && toggleFilter(lines[index])}
          onKeyDown={controls.onKeyDown}
          rowClass={(index) => (lines[index].threads.some(passes) ? "" : "timeline-excluded")}
          row={(index) => (
            <div class="timeline-line" role="gridcell" {...{ [`data-${lines[index].kind}`]: lines[index].id }}>
              <LineLabel line={lines[index]} />
              {lines[index].kind === "thread" && <Track {...track} threads={lines[index].threads} />}
            </div>
          )}
        />
        <div class="timeline-overlay">
          <span class="timeline-label" />
          <div ref={plot} class="timeline-plot" data-view={view.join()}>
            <TimeMarks activity={activity} view={view} width={width} range={controls.range} caret={controls.caret} />
          </div>
          <span class="timeline-figure">{activity.durations && "Running"}</span>
        </div>
      </div>
      <Legend activity={activity} />
      {pointer && (
        <Tooltip x={pointer.x} y={pointer.y}>
          <strong>
            {threadLabel(activity.profile, pointer.thread)} at {formatMoment(moment, pixel, view)}
          </strong>
          {sample < 0 ? <div class="muted">No sample here</div> : <SampleFacts activity={activity} row={sample} />}
        </Tooltip>
      )}
    </div>
  );
}

/** Indexes the samples, and sums the columns of the whole run. */
export function rehearseTimeline(): void {
  const activity = activityOf(profile.value);
  for (const holds of [undefined, holdsSelected.value])
    activity.columns(activity.threads, activity.span, columnCount(), holds);
}

export function Timeline(): JSX.Element {
  const activity = activityOf(profile.value);
  if (activity.threads.length) return <Tracks activity={activity} />;
  return (
    <div class="pane">
      <Notice kind="empty" title="This profile has no times">
        It says what each function cost, but not when. <code>tacho record</code> collects times, and what each thread
        was running or waiting for.
      </Notice>
    </div>
  );
}

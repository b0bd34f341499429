// What annotated source and annotated machine code have in common: cost columns, call rows and the hottest rows.
import "./code.css";
import type { ComponentChildren, ComponentProps, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatAmount, formatCount } from "../format";
import type { Measure } from "../model/measure";
import { memo } from "../model/memo";
import { CostCell } from "../parts/CostCell";
import { FunctionName } from "../parts/FunctionName";
import { Notice } from "../parts/Notice";
import { VirtualList } from "../parts/VirtualList";
import { isFiltered, measure, secondMeasure, showsAbsolute } from "../state";
import { describeJump, type JumpCount } from "./jumpCounts";
import type { Call, Place } from "./places";

export const CODE_ROW_HEIGHT = 20;

export function shownMeasures(): Measure[] {
  return secondMeasure.value ? [measure.value, secondMeasure.value] : [measure.value];
}

export function denominator(...measures: Measure[]): string {
  const wholes = measures.map(({ event, whole }) => `${formatAmount(whole, event.unit)} ${event.name}`);
  return `100% = ${wholes.join(" and ")}${measures[0].hasStacks ? ", sampled" : ""}`;
}

/** Opening a call replaces the list, and the keyboard should stay in the new one. */
let wantsFocus = false;

type ListProps = Omit<ComponentProps<typeof VirtualList>, "rowHeight">;

/** It starts with its current row near the middle. */
export function CodeList({ onOpen, ...props }: ListProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const list = frame.current?.querySelector<HTMLElement>(".code-list");
    if (!list || !props.count) return;
    list.scrollTop = (props.current ?? 0) * CODE_ROW_HEIGHT - list.clientHeight * 0.45;
    if (wantsFocus && document.activeElement === document.body) list.focus();
    wantsFocus = false;
  }, [props.count > 0]);
  return (
    <div ref={frame} class="code-frame">
      <VirtualList
        {...props}
        class={`code-list ${props.class ?? ""} ${showsAbsolute.value ? "absolute" : ""}`}
        rowHeight={CODE_ROW_HEIGHT}
        onOpen={(index) => {
          wantsFocus = true;
          onOpen?.(index);
        }}
      />
    </div>
  );
}

/** The marked row: the hottest, until the user moves it. */
export function useCursor(rows: CostedRow[], heatOf: (place: Place, row: number) => number) {
  const ranking = useMemo(() => {
    const heats = rows.map(({ place }, row) => (place ? heatOf(place, row) : 0));
    return [...heats.keys()].filter((row) => heats[row]).sort((left, right) => heats[right] - heats[left]);
  }, [rows]);
  const [moved, setMoved] = useState<{ rows: object; row: number }>();
  const current = moved?.rows === rows ? moved.row : (ranking[0] ?? 0);
  const move = (row: number): void => setMoved({ rows, row });
  const nextHottest = (
    <button
      title="Go to the next costliest row"
      disabled={!ranking.length}
      onClick={() => move(ranking[(ranking.indexOf(current) + 1) % ranking.length])}
    >
      Next hottest
    </button>
  );
  return { current, move, nextHottest };
}

export function CostHeadings({ measures, hasRuns }: { measures: Measure[]; hasRuns: boolean }): JSX.Element {
  return (
    <>
      {measures.map(({ event }) => (
        <span class="code-cost" title={`${event.description}: self cost, and for a call its inclusive cost`}>
          {event.name}
        </span>
      ))}
      {hasRuns && (
        <span class="code-runs" title="How often it ran in the whole profile, whatever the filters">
          {isFiltered.value ? "Runs, unfiltered" : "Runs"}
        </span>
      )}
    </>
  );
}

type CostedRow = { kind: string; place?: Place; call?: Call };

/** By measure. The costliest row fills a bar. */
const largestCosts = memo((rows: CostedRow[]) =>
  [0, 1].map((column) =>
    rows.reduce((most, { place, call }) => Math.max(most, Math.abs((call?.costs ?? place?.self)?.[column] ?? 0)), 0),
  ),
);

export function Costs({
  measures,
  rows,
  row,
}: {
  measures: Measure[];
  rows: CostedRow[];
  row: CostedRow;
}): JSX.Element {
  const kind = row.call ? "inclusive" : "self";
  const costs = row.call?.costs ?? row.place?.self;
  return (
    <>
      {measures.map((shown, column) => (
        <span class="code-cost">
          {!!costs?.[column] && (
            <CostCell measure={shown} cost={costs[column]} kind={kind} full={largestCosts(rows)[column]} />
          )}
        </span>
      ))}
    </>
  );
}

export function Runs({ count }: { count?: number | null }): JSX.Element {
  return <span class="code-runs">{count === 0 ? "never" : formatCount(count ?? NaN)}</span>;
}

export function CallLink(props: { call: Call; measure: Measure; indent: number; onOpen: () => void }): JSX.Element {
  const { callee, calls, isInlined } = props.call;
  const open = (event: Event): void => {
    event.stopPropagation();
    props.onOpen();
  };
  return (
    <span class="code-call" style={{ marginLeft: `${Math.min(props.indent, 24)}ch` }}>
      <span>
        ↳{" "}
        {isInlined
          ? "inlined"
          : Number.isNaN(calls)
            ? "calls"
            : `${formatCount(calls)} call${calls === 1 ? "" : "s"} to`}
      </span>
      <a role="link" onClick={open}>
        <FunctionName profile={props.measure.profile} id={callee} />
      </a>
    </span>
  );
}

export function JumpNote({ count, target, indent }: { count: JumpCount; target: string; indent: number }): JSX.Element {
  return (
    <span class="code-call" style={{ marginLeft: `${Math.min(indent, 24)}ch` }}>
      <span>
        → {target}, {describeJump(count)}
      </span>
    </span>
  );
}

export function Doubts({ doubts = [] }: { doubts?: string[] }): JSX.Element {
  return (
    <>
      {doubts.map((doubt) => (
        <Notice kind="doubt">{doubt}</Notice>
      ))}
    </>
  );
}

/** The `tacho annotate` command for one function, with its name as one word of a shell. */
export function AnnotateCommand({ name, children }: { name: string; children?: ComponentChildren }): JSX.Element {
  const word = /^[\w.:]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  return (
    <code>
      tacho annotate {children} --function {word}
    </code>
  );
}

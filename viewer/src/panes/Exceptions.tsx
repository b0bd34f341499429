import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { textSetting } from "../address";
import { formatCount } from "../format";
import { locationLabel, placeLabel, rankedThreadLabel } from "../labels";
import { CAPPED, type ExceptionLine, type Exceptions as Counts, KINDS } from "../model/exceptions";
import { functionName } from "../model/profile";
import { type Column, nameColumn, objectColumn } from "../parts/columns";
import { FunctionName } from "../parts/FunctionName";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Table } from "../parts/Table";
import { chooseEvent } from "../shell/actions";
import { exceptions, facts, isFiltered, pane, profile, select, selected } from "../state";
import "./Exceptions.css";

const sort = textSetting("raised");
/** A line's key. Without one, the stack is that of the first NaN, or else of the first exception. */
const chosenLine = textSetting("raiser");

const functionAt = (location: number): number => profile.value.locations.function[location];

function timeLabel(sample: number): string {
  const time = profile.value.samples.time[sample];
  return Number.isNaN(time) ? "" : `${(time / 1e9).toFixed(6)} s`;
}

function placeColumn<Row>(rows: Row[], label: (row: Row) => string): Column<Row> {
  const width = rows.reduce((most, row) => Math.max(most, label(row).length + 2), 8);
  return {
    key: "line",
    title: "Line",
    width: Math.min(width, 28),
    isText: true,
    cell: (row) => (
      <span class="clipped" title={label(row)}>
        {label(row)}
      </span>
    ),
    order: (row) => label(row).replace(/\d+$/, (line) => line.padStart(9, "0")),
  };
}

function countColumns({ totals, isLowerBound }: Counts): Column<ExceptionLine>[] {
  return KINDS.map<Column<ExceptionLine>>(({ key, title, description }, kind) => ({
    key,
    title,
    hint: isLowerBound[kind] ? `${description}; + marks a lower bound` : description,
    width: Math.max(title.length, formatCount(totals[kind]).length) + 1,
    cell: ({ counts }) => (
      <span data-cost={counts[kind]}>
        {counts[kind] > 0 && formatCount(counts[kind]) + (isLowerBound[kind] ? "+" : "")}
      </span>
    ),
    order: ({ counts }) => counts[kind],
  })).filter((_column, kind) => totals[kind]);
}

function Lines({ counts, current }: { counts: Counts; current: ExceptionLine }): JSX.Element {
  const columns: Column<ExceptionLine>[] = [
    {
      key: "first",
      title: "First",
      hint: "The time of the line's first exception",
      width: 12,
      cell: ({ first }) => timeLabel(first),
      order: ({ first }) => -profile.value.samples.time[first],
    },
    ...countColumns(counts),
    placeColumn(counts.lines, ({ file, line }) => placeLabel(profile.value, file, line)),
    {
      ...nameColumn("Function", profile.value, (line) => line.functionId),
      cell: (line) => (
        <>
          <FunctionName profile={profile.value} id={line.functionId} />
          {line.via > 0 && <span class="clipped muted">via {functionName(profile.value, line.via)}</span>}
          {line.counts[CAPPED] > 0 && (
            <span class="tag" title="This line raised too many to count">
              capped
            </span>
          )}
        </>
      ),
    },
  ];
  return (
    <section class="exceptions-section">
      <Table
        label="Exceptions by line"
        rows={counts.lines}
        columns={columns}
        sort={sort}
        isCurrent={(line) => line === current}
        onPick={(line) => {
          chosenLine.go(line.key);
          select(line.functionId);
        }}
      />
    </section>
  );
}

/** Opens another pane on the line's function, with its commonest kind as the event. */
function follow({ counts, functionId }: ExceptionLine, key: string): void {
  const kinds = counts.slice(0, KINDS.length);
  chooseEvent(`fpe_${KINDS[kinds.indexOf(Math.max(...kinds))].key}`);
  select(functionId);
  pane.go(key);
}

function Stack({ title, sample, line }: { title: string; sample: number; line: ExceptionLine }): JSX.Element {
  const { nodes, samples } = profile.value;
  const frames = useMemo(() => {
    const locations = [];
    for (let node = samples.node[sample]; node; node = nodes.parent[node]) locations.push(nodes.location[node]);
    return locations;
  }, [nodes, sample]);
  const thread = rankedThreadLabel(profile.value, samples.thread[sample]);
  return (
    <section class="exceptions-section stack">
      <PaneBar title={title} detail={timeLabel(sample) ? `after ${timeLabel(sample)}, in ${thread}` : `in ${thread}`}>
        <button onClick={() => follow(line, "source")}>Source</button>
        <button onClick={() => follow(line, "flame")}>All stacks</button>
      </PaneBar>
      <Table
        label="Stack"
        rows={frames}
        columns={[
          placeColumn(frames, (location) => locationLabel(profile.value, location)),
          nameColumn("Function", profile.value, functionAt),
          objectColumn(profile.value, functionAt),
        ].map((column) => ({ ...column, order: undefined }))}
        isCurrent={(location) => functionAt(location) === selected.value}
        onPick={(location) => select(functionAt(location))}
        empty="The stack is not known."
      />
    </section>
  );
}

function LinesAndStack({ counts }: { counts: Counts }): JSX.Element {
  const { firstNan, isLowerBound, lines, totals } = counts;
  const chosen = lines.find(({ key }) => key === chosenLine.value);
  const line = chosen ?? firstNan?.line ?? lines[0];
  const showsNan = firstNan && !chosen;
  const total = totals.slice(0, KINDS.length).reduce((sum, count) => sum + count);
  return (
    <>
      <PaneBar
        title="Floating-point exceptions"
        detail={`${isLowerBound.includes(true) ? "at least " : ""}${formatCount(total)} in all`}
      >
        {firstNan && (
          <button disabled={!chosen} onClick={() => chosenLine.go("")}>
            Show the first NaN
          </button>
        )}
      </PaneBar>
      <Lines counts={counts} current={line} />
      <Stack
        title={showsNan ? "The first NaN" : "This line's first exception"}
        sample={showsNan ? firstNan.sample : line.first}
        line={line}
      />
    </>
  );
}

export function Exceptions(): JSX.Element {
  const counts = exceptions.value;
  if (!counts)
    return (
      <Notice kind="empty" title="Floating-point exceptions were not counted">
        <p>
          <code>tacho record --fpe COMMAND</code> counts them by line, and finds the first NaN.
        </p>
      </Notice>
    );
  return (
    <div class="pane">
      {facts.value.warnings
        .filter((warning) => /lower bounds|floating-point/.test(warning))
        .map((warning) => (
          <Notice key={warning} kind="doubt">
            {warning}
          </Notice>
        ))}
      {counts.lines.length ? (
        <LinesAndStack counts={counts} />
      ) : (
        <Notice kind="empty" title="No floating-point exceptions">
          {isFiltered.value ? "None passes the filters." : "None was seen in this run."}
        </Notice>
      )}
    </div>
  );
}

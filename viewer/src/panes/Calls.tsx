import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { choiceSetting, textSetting } from "../address";
import { formatAmount, formatCount, formatShare } from "../format";
import { locationLabel, wholeLabel } from "../labels";
import type { CostEvent } from "../model/events";
import { addCounts, type Direction, type Measure, relativeOf } from "../model/measure";
import { relativesOf } from "../model/relatives";
import { callsColumns, type Column, costColumn, nameColumn, objectColumn, perCallColumn } from "../parts/columns";
import { FunctionName } from "../parts/FunctionName";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { Table } from "../parts/Table";
import { ROW_HEIGHT } from "../parts/VirtualList";
import { chooseEvent } from "../shell/actions";
import { events, measure, scope, select, selected } from "../state";
import "./Calls.css";

const reach = choiceSetting("reach", ["direct", "sites", "all"]);
const sorts = { callers: textSetting("callers"), callees: textSetting("callees") };
const TITLES = { callers: "Callers", callees: "Callees" };
const MOST_EVENT_ROWS = 4.5;

interface Row {
  functionId: number;
  cost: number;
  calls: number;
  distance: number;
  /** Locations, the costliest first. */
  sites: number[];
}

/** A row for each relative and source line. */
function lineRowsOf(costs: Measure, id: number, direction: Direction): Row[] {
  const { file, line } = costs.profile.locations;
  const byLine = new Map<string, Row>();
  for (const site of costs.sites(id, direction)) {
    const { location, cost, calls } = site;
    const functionId = relativeOf(site, direction);
    const key = `${functionId}:${file[location]}:${line[location]}`;
    const row = byLine.get(key);
    if (!row) byLine.set(key, { functionId, cost, calls, distance: 1, sites: [location] });
    else Object.assign(row, { cost: row.cost + cost, calls: addCounts(row.calls, calls) });
  }
  return [...byLine.values()];
}

function rowsOf(costs: Measure, id: number, direction: Direction): Row[] {
  if (reach.value === "all")
    return relativesOf(costs, id, direction).map((relative) => ({ ...relative, calls: NaN, sites: [] }));
  const lines = lineRowsOf(costs, id, direction);
  if (reach.value === "sites") return lines;
  const rows = new Map<number, Row>();
  for (const edge of costs.edges(id, direction)) {
    const functionId = relativeOf(edge, direction);
    rows.set(functionId, { functionId, cost: edge.cost, calls: edge.calls, distance: 1, sites: [] });
  }
  for (const { functionId, sites } of lines) rows.get(functionId)?.sites.push(sites[0]);
  return [...rows.values()];
}

function siteColumn({ profile }: Measure): Column<Row> {
  const labelsOf = ({ sites }: Row): string[] => sites.map((site) => locationLabel(profile, site)).filter(Boolean);
  return {
    key: "site",
    title: "Called at",
    width: 18,
    isText: true,
    cell: (row) => {
      const labels = labelsOf(row);
      return (
        <>
          <span class="clipped muted" title={labels.join("\n")}>
            {labels[0]}
          </span>
          {labels.length > 1 && <span class="tag">+{labels.length - 1}</span>}
        </>
      );
    },
  };
}

function columnsOf(costs: Measure, id: number, direction: Direction, rows: Row[]): Column<Row>[] {
  const { event, profile } = costs;
  const cost = {
    ...costColumn<Row>("cost", "Cost", costs, "inclusive", (row) => row.cost),
    hint: `Inclusive ${event.name} while both are on the stack`,
  };
  const name = nameColumn<Row>(`${TITLES[direction]} (${formatCount(rows.length)})`, profile, (row) => row.functionId);
  name.cell = ({ functionId }) => (
    <>
      <FunctionName profile={profile} id={functionId} />
      {functionId === id && (
        <span class="tag" title="The outermost call has the cost">
          recursive
        </span>
      )}
    </>
  );
  const object = objectColumn<Row>(profile, (row) => row.functionId);
  if (reach.value === "all")
    return [
      cost,
      {
        key: "distance",
        title: "Distance",
        hint: "The fewest calls between the two",
        width: 8,
        cell: (row) => row.distance,
        order: (row) => -row.distance,
      },
      name,
      object,
    ];

  const calls = callsColumns(rows, (row) => row.calls, 10);
  const perCall = perCallColumn(
    rows,
    event,
    (row) => row.cost,
    (row) => row.calls,
  );
  return [
    cost,
    ...calls,
    ...(calls.length ? [perCall] : []),
    name,
    rows.some(({ sites }) => profile.locations.file[sites[0]]) ? siteColumn(costs) : object,
  ];
}

function Relatives({ direction }: { direction: Direction }): JSX.Element {
  const [costs, id] = [measure.value, selected.value];
  const rows = useMemo(() => rowsOf(costs, id, direction), [costs, id, direction, reach.value]);
  // A short list leaves its room to the others.
  const wanted = (Math.max(rows.length, 2) + 1.5) * ROW_HEIGHT;
  return (
    <section class="calls-section" style={{ maxHeight: `${wanted}px` }}>
      <Table
        label={TITLES[direction]}
        rows={rows}
        columns={columnsOf(costs, id, direction, rows)}
        sort={sorts[direction]}
        onPick={(row) => select(row.functionId)}
        empty={`No ${direction} were seen.`}
      />
    </section>
  );
}

function Events(): JSX.Element {
  const id = selected.value;
  const figureColumns = (kind: "self" | "inclusive", title: string): Column<CostEvent>[] => {
    const costOf = (event: CostEvent): number => scope.value.measure(event)[kind][id];
    return [
      { key: kind, title, width: 15, cell: (event) => formatAmount(costOf(event), event.unit) },
      {
        key: `${kind} share`,
        title: "of total",
        hint: "Of the event's total",
        width: 7,
        cell: (event) => <span class="muted">{formatShare(costOf(event), scope.value.measure(event).whole)}</span>,
      },
    ];
  };
  const name: Column<CostEvent> = {
    key: "name",
    title: `Events (${events.value.length})`,
    isText: true,
    cell: (event) => (
      <>
        <span>{event.name}</span>
        <span class="clipped muted">{event.description}</span>
      </>
    ),
  };
  return (
    <section
      class="calls-section events"
      style={{ height: `${(Math.min(events.value.length, MOST_EVENT_ROWS) + 1) * ROW_HEIGHT + 2}px` }}
    >
      <Table
        label="Events"
        rows={events.value}
        columns={[name, ...figureColumns("self", "Self"), ...figureColumns("inclusive", "Inclusive")]}
        isCurrent={(event) => event === measure.value.event}
        onPick={(event) => chooseEvent(event.name)}
      />
    </section>
  );
}

export function Calls(): JSX.Element {
  const { hasStacks, profile } = measure.value;
  return (
    <div class="pane">
      <PaneBar title="Callers and callees" detail={`100% = ${wholeLabel(measure.value)}`}>
        <Segmented
          label="Reach"
          options={[
            ["direct", "Direct"],
            ["sites", "By call site"],
            ["all", "Transitive"],
          ]}
          value={reach.value}
          onChange={reach.go}
        />
      </PaneBar>
      {reach.value === "all" && !hasStacks && (
        <Notice kind="estimate">
          The profile has call edges, not stacks, so costs past the first call are shared in proportion and the smallest
          are left out.
        </Notice>
      )}
      {reach.value !== "all" && !profile.calls.length && (
        <Notice kind="estimate" title="No call counts">
          <code>tacho count</code> collects them.
        </Notice>
      )}
      <Relatives direction="callers" />
      <Relatives direction="callees" />
      <Events />
    </div>
  );
}

// The columns of a list: their headings, cells and order.
import type { ComponentChildren, JSX } from "preact";
import type { Setting } from "../address";
import { formatAmount, formatCost, formatCount } from "../format";
import type { CostEvent } from "../model/events";
import type { Measure } from "../model/measure";
import { baseName, functionName, objectPath, type Profile } from "../model/profile";
import { CostCell } from "./CostCell";
import { FunctionName } from "./FunctionName";

export interface Column<Row> {
  key: string;
  title: string;
  hint?: string;
  /** In digits. A column without one takes the room that is left. */
  width?: number;
  isText?: boolean;
  cell: (row: Row) => ComponentChildren;
  /** Numbers sort downward and text upward, until reversed. */
  order?: (row: Row) => number | string;
}

/** A column's key, after "-" if reversed. Empty for the first column that sorts. */
export type Sort = Setting<string>;

function sortingOf<Row>(columns: Column<Row>[], sort: string): { column?: Column<Row>; isReversed: boolean } {
  const column = columns.find(({ key }) => key === sort.replace(/^-/, ""));
  return { column: column ?? columns.find(({ order }) => order), isReversed: !!column && sort.startsWith("-") };
}

export function sortRows<Row>(rows: Row[], columns: Column<Row>[], sort: string): Row[] {
  const { column, isReversed } = sortingOf(columns, sort);
  if (!column?.order) return rows;
  const keys = rows.map(column.order).map((key) => (typeof key === "string" ? key.toLowerCase() : -key || 0));
  const sign = isReversed ? -1 : 1;
  return Array.from(rows.keys())
    .sort((left, right) => (keys[left] < keys[right] ? -sign : keys[left] > keys[right] ? sign : 0))
    .map((index) => rows[index]);
}

export function Cell<Row>({ column, children }: { column: Column<Row>; children?: ComponentChildren }): JSX.Element {
  const { key, width, isText } = column;
  return (
    <span
      role="gridcell"
      class={`table-cell ${isText ? "text" : ""}`}
      data-column={key}
      style={width ? { flex: `0 0 ${width}ch` } : undefined}
    >
      {children}
    </span>
  );
}

export function cellsOf<Row>(columns: Column<Row>[], row: Row): JSX.Element[] {
  return columns.map((column) => (
    <Cell key={column.key} column={column}>
      {column.cell(row)}
    </Cell>
  ));
}

export function headingsOf<Row>(columns: Column<Row>[], sort?: Sort): JSX.Element[] {
  const sorting = sortingOf(columns, sort?.value ?? "");
  return columns.map((column) => {
    const { key, title, hint, order, isText = false } = column;
    const isSorted = column === sorting.column;
    return (
      <Cell key={key} column={column}>
        {sort && order ? (
          <button
            class={`heading ${isSorted ? (isText === sorting.isReversed ? "descending" : "ascending") : ""}`}
            title={hint}
            onClick={() => sort.adjust(isSorted && !sorting.isReversed ? `-${key}` : key)}
          >
            {title}
          </button>
        ) : (
          <span class="heading" title={hint}>
            {title}
          </span>
        )}
      </Cell>
    );
  });
}

export function costColumn<Row>(
  key: string,
  title: string,
  measure: Measure,
  kind: "self" | "inclusive",
  costOf: (row: Row) => number,
): Column<Row> {
  const meaning = kind === "self" ? "in the function itself" : "with all that it calls";
  return {
    key,
    title,
    hint: `${measure.event.name} ${meaning}`,
    width: Math.max(7, title.length, formatCost(measure, measure.whole).length),
    cell: (row) => <CostCell measure={measure} cost={costOf(row)} kind={kind} />,
    order: costOf,
  };
}

/** None if no row has a count. */
export function callsColumns<Row>(rows: Row[], callsOf: (row: Row) => number, leastWidth = 6): Column<Row>[] {
  const most = rows.reduce((best, row) => (callsOf(row) > best ? callsOf(row) : best), -1);
  const width = Math.max(leastWidth, formatCount(most).length);
  return most < 0
    ? []
    : [{ key: "calls", title: "Calls", width, cell: (row) => formatCount(callsOf(row)), order: callsOf }];
}

export function perCallColumn<Row>(
  rows: Row[],
  { name, unit }: CostEvent,
  costOf: (row: Row) => number,
  callsOf: (row: Row) => number,
): Column<Row> {
  const order = (row: Row): number => (callsOf(row) && costOf(row) ? costOf(row) / callsOf(row) : 0);
  const cell = (row: Row): string => (order(row) ? formatAmount(order(row), unit) : "");
  const width = rows.reduce((most, row) => Math.max(most, cell(row).length), 11);
  return { key: "each", title: "Per call", hint: `Inclusive ${name} for each call`, width, cell, order };
}

export function nameColumn<Row>(title: string, profile: Profile, idOf: (row: Row) => number): Column<Row> {
  return {
    key: "name",
    title,
    isText: true,
    cell: (row) => <FunctionName profile={profile} id={idOf(row)} />,
    order: (row) => functionName(profile, idOf(row)),
  };
}

export function objectColumn<Row>(profile: Profile, idOf: (row: Row) => number): Column<Row> {
  const pathOf = (row: Row): string => objectPath(profile, idOf(row));
  return {
    key: "object",
    title: "Object",
    width: 16,
    isText: true,
    cell: (row) => (
      <span class="clipped muted" title={pathOf(row)}>
        {baseName(pathOf(row))}
      </span>
    ),
    order: (row) => baseName(pathOf(row)),
  };
}

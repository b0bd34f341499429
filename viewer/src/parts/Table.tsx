import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { cellsOf, type Column, headingsOf, type Sort, sortRows } from "./columns";
import { VirtualList } from "./VirtualList";

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  sort?: Sort;
  /** A click, or Enter. The arrow keys only move a mark. */
  onPick: (row: Row) => void;
  isCurrent?: (row: Row) => boolean;
  empty?: string;
}

export function Table<Row>({ label, rows, columns, sort, onPick, isCurrent, empty }: Props<Row>): JSX.Element {
  const order = sort?.value ?? "";
  const sorted = useMemo(() => sortRows(rows, columns, order), [rows, order]);
  const current = isCurrent ? sorted.findIndex(isCurrent) : -1;
  const [mark, setMark] = useState({ sorted, current, index: current });
  const marked = mark.sorted === sorted && mark.current === current ? mark.index : current;
  return (
    <VirtualList
      label={label}
      count={sorted.length}
      header={headingsOf(columns, sort)}
      row={(index) => cellsOf(columns, sorted[index])}
      current={marked}
      onMove={(index, isByKey) => {
        setMark({ sorted, current, index });
        if (!isByKey) onPick(sorted[index]);
      }}
      onKeyDown={(event) => {
        if (event.key === "Enter" && marked >= 0) onPick(sorted[marked]);
      }}
      empty={empty}
    />
  );
}

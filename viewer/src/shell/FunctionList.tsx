import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../format";
import { wholeLabel } from "../labels";
import type { Measure } from "../model/measure";
import { Cell, cellsOf, headingsOf } from "../parts/columns";
import { CostCell } from "../parts/CostCell";
import { VirtualList } from "../parts/VirtualList";
import { chosenFunction, measure, secondMeasure, select, selected } from "../state";
import {
  columns,
  forgetToggles,
  type Group,
  grouping,
  isOpen,
  matches,
  rows,
  search,
  selectedRow,
  sort,
  sorted,
  toggle,
} from "./functionRows";

export function focusFunctionList(): void {
  document.querySelector<HTMLElement>(".side .list")?.focus();
}

export function focusSearch(): void {
  document.querySelector<HTMLInputElement>(".side input")?.select();
}

function leaveSearch(event: KeyboardEvent): void {
  if (event.key === "Enter" || event.key === "ArrowDown") {
    if (matches.value.length) select(matches.value[0]);
  } else if (event.key === "Escape") search.adjust("");
  else return;
  event.preventDefault();
  focusFunctionList();
}

function ListOptions(): JSX.Element {
  return (
    <div class="list-options">
      <input
        type="search"
        aria-label="Find a function"
        placeholder="Find a function  ( / )"
        spellcheck={false}
        value={search.value}
        onInput={(event) => {
          forgetToggles();
          search.adjust(event.currentTarget.value);
        }}
        onKeyDown={leaveSearch}
      />
      <select
        aria-label="Group functions"
        value={grouping.value}
        onChange={(event) => {
          forgetToggles();
          grouping.go(event.currentTarget.value as typeof grouping.value);
        }}
      >
        <option value="none">No groups</option>
        <option value="object">By object</option>
        <option value="file">By file</option>
        <option value="class">By class</option>
      </select>
    </div>
  );
}

/** Only self cost can be summed over functions. */
function groupCells(group: Group): JSX.Element[] {
  const summed: Record<string, Measure | null | undefined> = { self: measure.value, self2: secondMeasure.value };
  return columns.value.map((column) => {
    const its = summed[column.key];
    return (
      <Cell key={column.key} column={column}>
        {its && <CostCell measure={its} kind="self" cost={group.members.reduce((sum, id) => sum + its.self[id], 0)} />}
        {column.key === "name" && (
          <>
            <span class="muted">{isOpen(group) ? "▾" : "▸"}</span>
            <strong class="clipped" title={group.key}>
              {group.title}
            </strong>
            <span class="tag">{formatCount(group.members.length)}</span>
          </>
        )}
      </Cell>
    );
  });
}

function Rows(): JSX.Element {
  // A group can be marked but not selected. The mark lasts until the selection moves.
  const [mark, setMark] = useState<{ key: string; selected: number } | null>(null);
  const shown = rows.value;
  const marked =
    mark?.selected === selected.value ? shown.findIndex((row) => typeof row !== "number" && row.key === mark.key) : -1;
  const current = marked >= 0 ? marked : selectedRow.value;

  const onMove = (index: number, isByKey: boolean): void => {
    const row = shown[index];
    setMark(typeof row === "number" ? null : { key: row.key, selected: selected.value });
    if (typeof row === "number") chosenFunction[isByKey ? "adjust" : "go"](row);
    else if (!isByKey) toggle(row);
  };
  const onKeyDown = ({ key, altKey }: KeyboardEvent): void => {
    const group = shown.findLast((row, index) => index <= current && typeof row !== "number");
    if (typeof group !== "object" || altKey) return;
    if (key === (isOpen(group) ? "ArrowLeft" : "ArrowRight") || (key === "Enter" && group === shown[current]))
      onMove(shown.indexOf(group), false);
  };
  return (
    <VirtualList
      label="Functions"
      class={grouping.value === "none" ? "" : "grouped"}
      count={shown.length}
      header={headingsOf(columns.value, sort)}
      row={(index) => {
        const row = shown[index];
        return typeof row === "number" ? cellsOf(columns.value, row) : groupCells(row);
      }}
      rowClass={(index) => (typeof shown[index] === "number" ? "member" : "")}
      current={current}
      onMove={onMove}
      onKeyDown={onKeyDown}
      empty={search.value ? "No function's name matches." : `No function has any ${measure.value.event.name} here.`}
    />
  );
}

function Footer(): JSX.Element {
  const [found, all] = [matches.value.length, sorted.value.length];
  const wholes = [measure.value, secondMeasure.value].flatMap((its) => (its ? [wholeLabel(its)] : [])).join(" and ");
  return (
    <footer class="list-footer">
      <span>
        {found < all && `${formatCount(found)} of `}
        {formatCount(all)} {all === 1 ? "function" : "functions"}
      </span>
      {secondMeasure.value && (
        <span class="clipped" title={wholes}>
          100% = {wholes}
        </span>
      )}
    </footer>
  );
}

export function FunctionList(): JSX.Element {
  return (
    <div class="pane">
      <ListOptions />
      <Rows />
      <Footer />
    </div>
  );
}

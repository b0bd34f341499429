import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./useSize";

export const ROW_HEIGHT = 24;
const SPARE_ROWS = 4;

interface Props {
  /** For screen readers and tests. */
  label: string;
  count: number;
  /** The cells of a row, which is a flex container. */
  row: (index: number) => ComponentChildren;
  rowClass?: (index: number) => string;
  rowHeight?: number;
  /** The marked row, which is brought into view when it changes; -1 for none. */
  current?: number;
  /** A click, or an arrow, page, Home or End key. */
  onMove?: (index: number, isByKey: boolean) => void;
  /** Enter, or a double click. */
  onOpen?: (index: number) => void;
  /** Sees each key first, and claims it with preventDefault. */
  onKeyDown?: (event: KeyboardEvent) => void;
  /** One row that stays on top and lines up with the others. */
  header?: ComponentChildren;
  /** Shown in place of no rows. */
  empty?: ComponentChildren;
  class?: string;
}

/** Rows of one height, of which only those in view exist. It fills its parent. */
export function VirtualList(props: Props): JSX.Element {
  const { count, current = -1, rowHeight = ROW_HEIGHT, header, onMove, onOpen } = props;
  const id = useId();
  const box = useRef<HTMLDivElement>(null);
  const height = useSize(box).height - (header ? ROW_HEIGHT : 0);
  const [scrollTop, setScrollTop] = useState(0);
  const pageRows = Math.max(1, Math.floor(height / rowHeight));

  useLayoutEffect(() => {
    const list = box.current;
    if (!list || current < 0 || height <= 0) return;
    const top = current * rowHeight;
    const nearest = Math.min(top, Math.max(list.scrollTop, top + rowHeight - height));
    list.scrollTop = Math.abs(nearest - list.scrollTop) > 2 * rowHeight ? top - height / 3 : nearest;
    setScrollTop(list.scrollTop);
  }, [current, rowHeight, height > 0]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== box.current) return;
    props.onKeyDown?.(event);
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || !count) return;
    const steps: Record<string, number | undefined> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: pageRows,
      PageUp: -pageRows,
      Home: -count,
      End: count,
    };
    const step = steps[event.key];
    if (step && onMove) onMove(Math.max(0, Math.min(count - 1, current + step)), true);
    else if (event.key === "Enter" && onOpen && current >= 0 && current < count) onOpen(current);
    else return;
    event.preventDefault();
  };

  const first = Math.max(0, Math.min(Math.floor(scrollTop / rowHeight), count - pageRows) - SPARE_ROWS);
  const end = Math.min(count, first + pageRows + 2 * SPARE_ROWS);
  const rows: JSX.Element[] = [];
  for (let index = first; index < end; index++)
    rows.push(
      <div
        key={index}
        id={`${id}-${index}`}
        role="row"
        aria-rowindex={index + 1}
        aria-selected={index === current}
        class={`list-row ${props.rowClass?.(index) ?? ""}`}
        style={{ height: `${rowHeight}px` }}
        onClick={(event) => event.detail < 2 && onMove?.(index, false)}
        onDblClick={() => onOpen?.(index)}
      >
        {props.row(index)}
      </div>,
    );
  return (
    <div
      ref={box}
      class={`list ${props.class ?? ""}`}
      role="grid"
      aria-label={props.label}
      aria-rowcount={count}
      aria-activedescendant={current >= first && current < end ? `${id}-${current}` : undefined}
      tabIndex={0}
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      {header && <div class="list-header">{header}</div>}
      <div class="list-rows" style={{ height: `${count * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {rows}
      </div>
      {!count && props.empty && <p class="list-empty">{props.empty}</p>}
    </div>
  );
}

// What the pointer, the wheel and the keys do on the timeline: choose a range of time, zoom and pan.
import type { TargetedPointerEvent } from "preact";
import { useState } from "preact/hooks";
import { setting } from "../address";
import type { Span } from "../model/activity";
import { filters } from "../state";
import { between, clamped, lengthOf, panned, roundStep, within, zoomed } from "./timeAxis";

const chosenView = setting<Span | null>("span", null, (text) => {
  const [from, to] = text.split(",").map(Number);
  return from < to && Number.isFinite(to - from) ? [from, to] : undefined;
});

/** A shorter drag, in pixels, is a click. */
const SHORTEST_DRAG = 3;
const KEY_STEPS_IN_VIEW = 50;
const WHEEL_PER_DOUBLING = 150;

export interface TimeControls {
  view: Span;
  isZoomed: boolean;
  /** The filter's range, or the one being dragged. */
  range: Span | null;
  /** Where the keyboard is. */
  caret: number | null;
  timeAt: (clientX: number) => number;
  show: (view: Span) => void;
  zoom: (factor: number) => void;
  onKeyDown: (event: KeyboardEvent) => void;
  onWheel: (event: WheelEvent) => void;
  onPointerDown: (event: TargetedPointerEvent<HTMLElement>) => void;
  onPointerMove: (event: PointerEvent) => void;
  onPointerUp: () => void;
  onPointerCancel: () => void;
}

/** `plot` gives the place on the screen that the view fills. */
export function useTimeControls(whole: Span, plot: () => DOMRect): TimeControls {
  const [drag, setDrag] = useState<Span | null>(null);
  const [caret, setCaret] = useState<number | null>(null);
  const view = within(chosenView.value ?? whole, whole);
  const range = filters.time.value;
  const pixel = (): number => lengthOf(view) / plot().width;
  const timeAt = (clientX: number): number => Math.round(clamped(view[0] + (clientX - plot().left) * pixel(), view));
  const isLong = (span: Span): boolean => Math.abs(lengthOf(span)) >= SHORTEST_DRAG * pixel();

  const show = (wanted: Span): void => {
    const [from, to] = within(wanted, whole);
    chosenView.adjust(to - from < lengthOf(whole) ? [Math.round(from), Math.round(to)] : null);
  };
  const zoom = (factor: number): void => {
    const [from, to] = range ?? view;
    show(zoomed(view, factor, clamped(caret ?? (from + to) / 2, view)));
  };

  const moveCaret = (steps: number, extendsRange: boolean): void => {
    const step = roundStep(lengthOf(view) / KEY_STEPS_IN_VIEW / 2);
    const start = caret ?? range?.[1] ?? view[0];
    const end = clamped((Math.round(start / step) + steps) * step, whole);
    setCaret(end);
    if (end !== clamped(end, view)) show(panned(view, end - clamped(end, view)));
    if (!extendsRange) return;
    const isAtEnd = range?.includes(start);
    const anchor = range && isAtEnd ? range[1 - range.indexOf(start)] : start;
    filters.time[isAtEnd ? "adjust" : "go"](anchor === end ? null : between(anchor, end));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "ArrowLeft") moveCaret(-1, event.shiftKey);
    else if (event.key === "ArrowRight") moveCaret(1, event.shiftKey);
    else if (event.key === "+" || event.key === "=") zoom(2);
    else if (event.key === "-") zoom(1 / 2);
    else if (event.key === "Escape" && range) filters.time.go(null);
    else if (event.key === "Escape" && chosenView.value) show(whole);
    else return;
    event.preventDefault();
  };

  const onWheel = (event: WheelEvent): void => {
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey)
      show(zoomed(view, 2 ** (-event.deltaY / WHEEL_PER_DOUBLING), timeAt(event.clientX)));
    else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) show(panned(view, sideways * pixel()));
    else return;
    event.preventDefault();
  };

  return {
    view,
    isZoomed: lengthOf(view) < lengthOf(whole),
    range: drag && isLong(drag) ? between(...drag) : range,
    caret,
    timeAt,
    show,
    zoom,
    onKeyDown,
    onWheel,
    onPointerDown: (event) => {
      if (event.button || event.clientX < plot().left - SHORTEST_DRAG || event.clientX > plot().right + SHORTEST_DRAG)
        return;
      if ((event.target as Element).closest("button")) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setDrag([timeAt(event.clientX), timeAt(event.clientX)]);
      setCaret(null);
    },
    onPointerMove: (event) => drag && setDrag([drag[0], timeAt(event.clientX)]),
    onPointerUp: () => {
      if (drag && isLong(drag)) filters.time.go(between(...drag));
      setDrag(null);
    },
    onPointerCancel: () => setDrag(null),
  };
}

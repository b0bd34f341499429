// The stretch of time in view: its ticks, and how zooming and panning change it.
import type { Span } from "../model/activity";

const SHORTEST_VIEW = 10_000;
const LEAST_TICK_DISTANCE = 72;

export function lengthOf([from, to]: Span): number {
  return to - from;
}

/** 0 at the start of the view, and 1 at its end. */
export function placeOf(time: number, view: Span): number {
  return (time - view[0]) / lengthOf(view);
}

export function clamped(time: number, [from, to]: Span): number {
  return Math.min(to, Math.max(from, time));
}

export function between(one: number, other: number): Span {
  return [Math.min(one, other), Math.max(one, other)];
}

/** Moved, and if need be cut, to lie within the whole. */
export function within(view: Span, whole: Span): Span {
  const length = Math.min(lengthOf(whole), Math.max(SHORTEST_VIEW, lengthOf(view)));
  const from = clamped(view[0], [whole[0], whole[1] - length]);
  return [from, from + length];
}

/** `pivot` stays where it is. */
export function zoomed(view: Span, factor: number, pivot: number): Span {
  const length = Math.max(SHORTEST_VIEW, lengthOf(view) / factor);
  const from = pivot - placeOf(pivot, view) * length;
  return [from, from + length];
}

export function panned([from, to]: Span, distance: number): Span {
  return [from + distance, to + distance];
}

/** The least of 1, 2, 5, 10, 20 and so on that is as long. */
export function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** With the digits that tell apart moments a step apart, in one unit for the whole view. */
export function formatMoment(time: number, step: number, view: Span): string {
  const [unit, name] = view[1] >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  return `${(time / unit).toFixed(Math.max(0, Math.ceil(Math.log10(unit / Math.max(1, step)) - 1e-9)))} ${name}`;
}

export function ticksOf(view: Span, width: number): { time: number; label: string }[] {
  if (!width) return [];
  const step = roundStep((lengthOf(view) * LEAST_TICK_DISTANCE) / width);
  const first = Math.ceil(view[0] / step);
  return Array.from({ length: Math.floor(view[1] / step) - first + 1 }, (_item, index) => {
    const time = (first + index) * step;
    return { time, label: formatMoment(time, step, view) };
  });
}

// What both the toolbar and the keyboard can do.
import { signal } from "@preact/signals";
import { canGoBack, canGoForward } from "../address";
import { hasPiece } from "../page";
import { eventName, events, filters, measure, secondEventName, showsInlines } from "../state";

export const showsHelp = signal(false);

export function goBack(): void {
  if (canGoBack.value) history.back();
}

export function goForward(): void {
  if (canGoForward.value) history.forward();
}

export function chooseEvent(name: string): void {
  if (name === secondEventName.value) secondEventName.go(measure.value.event.name);
  eventName.go(name);
}

export function chooseNextEvent(): void {
  const all = events.value;
  chooseEvent(all[(all.indexOf(measure.value.event) + 1) % all.length].name);
}

/** A process or a thread that was chosen belongs to another rank. */
export function chooseRank(rank: number | null): void {
  filters.thread.go(null);
  filters.process.go(null);
  filters.rank.go(rank);
}

export function toggleInlines(): void {
  if (hasPiece("main-inlines")) showsInlines.go(!showsInlines.value);
}

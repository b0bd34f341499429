// State that lives in the URL's fragment, so that back, forward, reload and a pasted link all work.
import { computed, type ReadonlySignal, signal } from "@preact/signals";

const fragment = signal(location.hash.slice(1));
/** Each entry of the history that the page makes holds its own number. */
const step = signal(Number(history.state));
const lastStep = signal(step.peek());
addEventListener("popstate", () => {
  fragment.value = location.hash.slice(1);
  // An entry with no number is a fragment that was typed or pasted.
  if (history.state === null) history.replaceState((lastStep.value = step.value + 1), "");
  step.value = Number(history.state);
  lastStep.value = Math.max(lastStep.value, step.value);
});
history.replaceState(step.peek(), "");

export const canGoBack = computed(() => step.value > 0);
export const canGoForward = computed(() => step.value < lastStep.value);

export interface Setting<Value> extends ReadonlySignal<Value> {
  /** A step that "back" undoes. Several in one event handler are one step. */
  go: (value: Value) => void;
  /** No step of its own: for typing and dragging. */
  adjust: (value: Value) => void;
}

let isStepPending = false;
let pendingWrite: ReturnType<typeof setTimeout> | undefined;

/** Browsers limit how often a page may change its history, so adjustments are gathered. */
function scheduleWrite(isStep: boolean): void {
  clearTimeout(pendingWrite);
  isStepPending ||= isStep;
  const write = (): void => {
    if (location.hash.slice(1) !== fragment.peek()) {
      if (isStepPending) lastStep.value = ++step.value;
      history[isStepPending ? "pushState" : "replaceState"](step.peek(), "", `#${fragment.peek()}`);
    }
    isStepPending = false;
  };
  if (isStepPending) queueMicrotask(write);
  else pendingWrite = setTimeout(write, 200);
}

/** `parse` gives undefined for text that is no value. Values are written with String. */
export function setting<Value>(
  key: string,
  initial: Value,
  parse: (text: string) => Value | undefined,
): Setting<Value> {
  const text = computed(() => new URLSearchParams(fragment.value).get(key));
  const change = (value: Value, isStep: boolean): void => {
    const entries = new URLSearchParams(fragment.peek());
    if (value === initial) entries.delete(key);
    else entries.set(key, String(value));
    fragment.value = entries.toString();
    scheduleWrite(isStep);
  };
  return Object.assign(
    computed(() => (text.value === null ? initial : (parse(text.value) ?? initial))),
    { go: (value: Value) => change(value, true), adjust: (value: Value) => change(value, false) },
  );
}

export function textSetting(key: string): Setting<string> {
  return setting(key, "", (text) => text);
}

export function flagSetting(key: string, initial = false): Setting<boolean> {
  return setting(key, initial, (text) => text === "true");
}

export function numberSetting<Initial extends number | null>(key: string, initial: Initial): Setting<number | Initial> {
  return setting<number | Initial>(key, initial, (text) => (text && Number.isFinite(+text) ? +text : undefined));
}

/** The first choice is the initial one. */
export function choiceSetting<const Choice extends string>(key: string, choices: readonly Choice[]): Setting<Choice> {
  return setting(key, choices[0], (text) => choices.find((choice) => choice === text));
}

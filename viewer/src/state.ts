// What all panes share: the profile, the filters, the events and the one selected function.
import { computed, signal } from "@preact/signals";
import { flagSetting, numberSetting, setting, textSetting } from "./address";
import { eventsOf } from "./model/events";
import { exceptionsIn } from "./model/exceptions";
import { memo } from "./model/memo";
import type { Profile } from "./model/profile";
import { NO_FILTER, Scope } from "./model/scope";
import type { Facts } from "./page";

/** Set before anything is drawn. With inlined functions on, it is the profile that has them as functions. */
export const profile = signal(undefined as unknown as Profile);
/** The older profile of a comparison. */
export const baseProfile = signal<Profile | null>(null);
/** Set with the profile. */
export const facts = signal(undefined as unknown as Facts);

export const pane = textSetting("pane");
export const showsInlines = flagSetting("inlines");
export const showsAbsolute = flagSetting("absolute");
export const eventName = textSetting("event");
export const secondEventName = textSetting("beside");
export const chosenFunction = numberSetting("function", null);

export const filters = {
  process: numberSetting("process", null),
  thread: numberSetting("thread", null),
  rank: numberSetting("rank", null),
  part: numberSetting("part", null),
  time: setting<[number, number] | null>("time", null, (text) => {
    const [from, to] = text.split(",").map(Number);
    return from < to ? [from, to] : undefined;
  }),
};

export const isFiltered = computed(() => Object.values(filters).some((filter) => filter.value !== null));

export const doubts = computed(() => {
  const { calls, selves } = profile.value;
  const isUntimed = filters.time.value && calls.length + selves.length > 0;
  return [
    ...facts.value.warnings,
    ...(isUntimed ? ["the time range narrows only samples: counts are of the whole run"] : []),
  ];
});

const eventsIn = memo(eventsOf);
export const events = computed(() => eventsIn(profile.value));

export const scope = computed(
  () =>
    new Scope(profile.value, {
      process: filters.process.value,
      thread: filters.thread.value,
      rank: filters.rank.value,
      part: filters.part.value,
      time: filters.time.value,
    }),
);

export const measure = computed(() =>
  scope.value.measure(events.value.find(({ name }) => name === eventName.value) ?? events.value[0]),
);

export const secondMeasure = computed(() => {
  const event = events.value.find(({ name }) => name === secondEventName.value);
  return event ? scope.value.measure(event) : null;
});

/** Null unless floating-point exceptions were counted. */
export const exceptions = computed(() => facts.value.exceptions && exceptionsIn(scope.value, facts.value.exceptions));

const baseScope = computed(() => baseProfile.value && new Scope(baseProfile.value, NO_FILTER));

/** Null without a comparison, or if the older profile lacks the event. */
export const baseMeasure = computed(() => {
  const base = baseScope.value;
  const event = base && eventsIn(base.profile).find(({ name }) => name === measure.value.event.name);
  return event ? base.measure(event) : null;
});

/** The chosen function, or else the one with most self cost. */
export const selected = computed(() => {
  const id = chosenFunction.value;
  if (id !== null && Number.isInteger(id) && id >= 0 && id < profile.value.functions.length) return id;
  return measure.value.self.reduce((best, cost, other, costs) => (cost > costs[best] ? other : best), 0);
});

export function select(functionId: number): void {
  chosenFunction.go(functionId);
}

// The rows of the function list: searched, sorted and grouped.
import { computed, signal } from "@preact/signals";
import { choiceSetting, textSetting } from "../address";
import { lowerCaseNamesOf } from "../model/matches";
import { memo } from "../model/memo";
import { baseName, objectPath, type Profile, sourcePath } from "../model/profile";
import { shortName, splitScope } from "../names";
import { callsColumns, type Column, costColumn, nameColumn, perCallColumn, sortRows } from "../parts/columns";
import { measure, profile, scope, secondMeasure, selected } from "../state";

export interface Group {
  /** A path, or a class. */
  key: string;
  title: string;
  members: number[];
  self: number;
}

export const search = textSetting("find");
export const sort = textSetting("sort");
export const grouping = choiceSetting("group", ["none", "object", "file", "class"]);

const classNames = memo((shown: Profile) =>
  Array.from(shown.functions.name, (name) => splitScope(shortName(shown.strings[name]))[0].replace(/(::|\.)$/, "")),
);

const GROUP_KEYS = {
  object: objectPath,
  file: sourcePath,
  class: (shown: Profile, id: number) => classNames(shown)[id],
};

export const columns = computed((): Column<number>[] => {
  const [first, second] = [measure.value, secondMeasure.value];
  const calls = scope.value.calls();
  const costs = [
    costColumn<number>("self", "Self", first, "self", (id) => first.self[id]),
    costColumn<number>("inclusive", "Incl.", first, "inclusive", (id) => first.inclusive[id]),
  ];
  if (second) {
    const { name } = second.event;
    costs.push(
      costColumn("self2", `Self ${name}`, second, "self", (id) => second.self[id]),
      costColumn("inclusive2", `Incl. ${name}`, second, "inclusive", (id) => second.inclusive[id]),
    );
  }
  const counts = callsColumns(first.functions(), (id) => calls[id]);
  if (counts.length && first.hasStacks)
    counts.push(
      perCallColumn(
        first.functions(),
        first.event,
        (id) => first.inclusive[id],
        (id) => calls[id],
      ),
    );
  return [...costs, ...counts, nameColumn("Function", profile.value, (id) => id)];
});

export const sorted = computed(() => {
  const { functions, inclusive } = measure.value;
  const ids = [...new Set([...functions(), ...(secondMeasure.value?.functions() ?? [])])];
  return sortRows(
    ids.sort((left, right) => inclusive[right] - inclusive[left]),
    columns.value,
    sort.value,
  );
});

export const matches = computed(() => {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return sorted.value;
  const names = lowerCaseNamesOf(profile.value);
  return sorted.value.filter((id) => words.every((word) => names[id].includes(word)));
});

const groups = computed(() => {
  const kind = grouping.value;
  if (kind === "none") return null;
  const byKey = new Map<string, Group>();
  for (const id of matches.value) {
    const key = GROUP_KEYS[kind](profile.value, id);
    const title = (kind === "class" ? key : baseName(key)) || `(no ${kind})`;
    const group = byKey.get(key) ?? { key, title, members: [], self: 0 };
    byKey.set(key, group);
    group.members.push(id);
    group.self += measure.value.self[id];
  }
  return [...byKey.values()].sort((left, right) => right.self - left.self);
});

/** Groups start closed, so that they can be compared, unless there is a search. */
const toggled = signal(new Set<string>());

export function isOpen({ key }: Group): boolean {
  return toggled.value.has(key) !== (search.value !== "");
}

export function toggle({ key }: Group): void {
  const keys = new Set(toggled.value);
  if (!keys.delete(key)) keys.add(key);
  toggled.value = keys;
}

export function forgetToggles(): void {
  toggled.value = new Set();
}

export const rows = computed(
  (): (number | Group)[] =>
    groups.value?.flatMap((group) => [group, ...(isOpen(group) ? group.members : [])]) ?? matches.value,
);

/** The selected function's row, or its group's if that is closed. */
export const selectedRow = computed(() => {
  const id = selected.value;
  const index = rows.value.indexOf(id);
  return index >= 0 ? index : rows.value.findIndex((row) => typeof row !== "number" && row.members.includes(id));
});

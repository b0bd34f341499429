// The profile model as columns, with the tables, columns and meanings of src/profile/profile.h.
// An id is a row's index, and row 0 of every dimension but events is "unknown". A number that is absent is NaN.

type Table<Ids extends string, Numbers extends string = never> = { length: number } & Record<Ids, Uint32Array> &
  Record<Numbers, Float64Array>;

/** A column for each event, or null where no row has that event. */
export interface Costs {
  costs: (Float64Array | null)[];
}

export interface Profile {
  strings: string[];
  events: Table<"name" | "unit" | "description" | "scale">;
  runs: Table<
    "command" | "host" | "cpu" | "collector" | "version" | "ending" | "status" | "sampler",
    "start_time" | "interval"
  >;
  objects: Table<"path" | "build_id">;
  processes: Table<"run" | "pid" | "parent_pid" | "command" | "host" | "has_rank" | "rank" | "executable" | "count">;
  threads: Table<"process" | "tid" | "name" | "count" | "team">;
  parts: Table<"run" | "number" | "label">;
  functions: Table<"name" | "symbol" | "object" | "file" | "line" | "context", "address" | "size">;
  inline_frames: Table<"function" | "call_file" | "call_line" | "parent">;
  locations: Table<"function" | "file" | "line" | "inlined", "address">;
  nodes: Table<"parent" | "location">;
  samples: Table<"state" | "quality" | "thread" | "part" | "node" | "openmp" | "region", "time" | "count"> & Costs;
  selves: Table<"thread" | "part" | "location"> & Costs;
  calls: Table<"thread" | "part" | "site" | "target", "count"> & Costs;
  jumps: Table<"thread" | "part" | "site" | "target" | "conditional", "executed" | "taken">;
  totals: Table<"thread" | "part" | "function"> & Costs;
  caches: Table<"run" | "name" | "ways" | "line", "size">;
  usages: Table<"run" | "name" | "unit", "value">;
  warnings: Table<"text">;
}

/** By a sample's state. */
export const STATE_NAMES = ["unknown", "user", "kernel", "run queue", "sleep", "I/O", "lock", "poll", "other wait"];
export const FIRST_WAITING_STATE = 3;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function functionName(profile: Profile, id: number): string {
  const name = profile.strings[profile.functions.name[id]] || "(unknown)";
  const context = profile.strings[profile.functions.context[id]];
  return context ? `${name} [${context}]` : name;
}

export function objectPath(profile: Profile, functionId: number): string {
  return profile.strings[profile.objects.path[profile.functions.object[functionId]]];
}

export function sourcePath(profile: Profile, functionId: number): string {
  return profile.strings[profile.functions.file[functionId]];
}

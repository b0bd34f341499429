// What threads, processes and places are called.
import { formatAmount } from "./format";
import type { Measure } from "./model/measure";
import { baseName, type Profile } from "./model/profile";
import { isFiltered } from "./state";

export function threadLabel({ threads, strings }: Profile, id: number): string {
  const name = strings[threads.name[id]] || "thread";
  if (threads.count[id] > 1) return `${name} × ${threads.count[id]}`;
  return id ? `${name} ${threads.tid[id]}` : "(no thread)";
}

function rankPrefix({ processes }: Profile, process: number): string {
  return processes.has_rank[process] ? `Rank ${processes.rank[process]}: ` : "";
}

/** For where no heading names the thread's process. */
export function rankedThreadLabel(profile: Profile, id: number): string {
  return rankPrefix(profile, profile.threads.process[id]) + threadLabel(profile, id);
}

export function processLabel(profile: Profile, id: number): string {
  const { command, count, pid } = profile.processes;
  const which = count[id] > 1 ? `${count[id]} ×` : pid[id];
  return `${rankPrefix(profile, id)}${which} ${profile.strings[command[id]] || "process"}`;
}

export function partLabel({ parts, strings }: Profile, id: number): string {
  return `${parts.number[id]} ${strings[parts.label[id]]}`.trim();
}

/** Such as "solver.f90:43"; empty if the file is unknown. */
export function placeLabel({ strings }: Profile, file: number, line: number): string {
  return strings[file] && baseName(strings[file]) + (line ? `:${line}` : "");
}

export function locationLabel(profile: Profile, id: number): string {
  return placeLabel(profile, profile.locations.file[id], profile.locations.line[id]);
}

/** Of the function that is a parallel region's body. */
export function regionPlace(profile: Profile, id: number): string {
  return placeLabel(profile, profile.functions.file[id], profile.functions.line[id]);
}

/** What 100% is. */
export function wholeLabel({ whole, total, event }: Measure): string {
  const sign = whole - total > whole * 1e-9 ? ", without signs" : "";
  return `${formatAmount(whole, event.unit)} ${event.name}${sign}${isFiltered.value ? ", filtered" : ""}`;
}

// An inlined function has no machine code of its own: it lies in the functions that it was inlined into.
import type { Measure } from "../model/measure";
import type { Profile } from "../model/profile";
import { inlineChain } from "./places";

export interface Host {
  functionId: number;
  self: number;
  /** Those that came from the inlined function. */
  addresses: number[];
}

/** `physical` is of the profile without inlined functions, and `inlinedId` of the one with. The costliest first. */
export function hostsOf(physical: Measure, expanded: Profile, inlinedId: number): Host[] {
  const { functions, inline_frames: frames, locations, strings } = physical.profile;
  const isWanted = Array.from(frames.function, (id) =>
    (["name", "symbol", "file"] as const).every(
      (column) => strings[functions[column][id]] === expanded.strings[expanded.functions[column][inlinedId]],
    ),
  );
  const hosts = new Map<number, Host>();
  for (let location = 1; location < locations.length; location++) {
    if (!locations.inlined[location] || !inlineChain(physical.profile, location).some((frame) => isWanted[frame]))
      continue;
    const functionId = locations.function[location];
    const host = hosts.get(functionId) ?? { functionId, self: 0, addresses: [] };
    hosts.set(functionId, host);
    host.self += physical.locationSelf[location];
    host.addresses.push(locations.address[location]);
  }
  return [...hosts.values()].sort((left, right) => right.self - left.self);
}

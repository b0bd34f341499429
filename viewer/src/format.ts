// Numbers and colours, the same in every pane.
import type { Measure } from "./model/measure";
import { memo } from "./model/memo";
import type { Profile } from "./model/profile";
import { showsAbsolute } from "./state";

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const FRACTIONAL = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** Empty for NaN, which is a count that was not measured. */
export function formatCount(count: number): string {
  return Number.isNaN(count) ? "" : (Math.abs(count) < 100 ? FRACTIONAL : WHOLE).format(count);
}

export function formatTime(nanoseconds: number): string {
  const size = Math.abs(nanoseconds);
  if (size >= 1e9) return `${(nanoseconds / 1e9).toFixed(size >= 1e11 ? 0 : 2)} s`;
  if (size >= 1e6 || !size) return `${(nanoseconds / 1e6).toFixed(size >= 1e8 || !size ? 0 : 1)} ms`;
  return size >= 1e3 ? `${(nanoseconds / 1e3).toFixed(1)} µs` : `${nanoseconds.toFixed(1)} ns`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.abs(bytes) || 1) / 10));
  return power > 0 ? `${(bytes / 1024 ** power).toFixed(1)} ${"KMGT"[power - 1]}iB` : `${formatCount(bytes)} B`;
}

export function formatAmount(amount: number, unit: string): string {
  if (unit === "bytes") return formatBytes(amount);
  return unit === "nanoseconds" ? formatTime(amount) : formatCount(amount);
}

export function formatShare(part: number, whole: number): string {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(Math.abs(percent) < 10 ? 2 : 1)}%`;
}

/** As a share of the measure's whole or as an amount, whichever the user has chosen. */
export function formatCost(measure: Measure, cost: number): string {
  return showsAbsolute.value ? formatAmount(cost, measure.event.unit) : formatShare(cost, measure.whole);
}

/** Both, with the denominator named: for tooltips. */
export function describeCost(measure: Measure, cost: number): string {
  const { name, unit } = measure.event;
  return `${formatAmount(cost, unit)} ${name}, ${formatShare(cost, measure.whole)} of ${formatAmount(measure.whole, unit)}`;
}

const HUES = [212, 28, 152, 282, 48, 340, 186, 96, 252, 8];

/** By object. They are dealt in order of the first event's cost, so that the objects that matter differ. */
const huesOf = memo(({ functions, locations, nodes, objects, samples, selves }: Profile) => {
  const costs = new Float64Array(objects.length);
  const add = (location: number, cost: number): void => {
    costs[functions.object[locations.function[location]]] += cost || 0;
  };
  samples.costs[0]?.forEach((cost, row) => add(nodes.location[samples.node[row]], cost));
  selves.costs[0]?.forEach((cost, row) => add(selves.location[row], cost));
  const ranked = Array.from(costs.keys())
    .slice(1)
    .sort((left, right) => costs[right] - costs[left]);
  return new Map(ranked.map((object, rank) => [object, HUES[rank % HUES.length]]));
});

/** Functions of one object share a hue. */
export function hueOf(profile: Profile, functionId: number): number {
  return huesOf(profile).get(profile.functions.object[functionId]) ?? 220;
}

// Numbers and colours, the same in every pane.
import type { Measure } from "./model/measure";
import { objectPath, type Profile } from "./model/profile";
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

/** Functions of one object share a hue. */
export function hueOf(profile: Profile, functionId: number): number {
  const hues = [212, 28, 152, 282, 48, 340, 186, 96, 252, 8];
  return objectPath(profile, functionId) ? hues[(profile.functions.object[functionId] - 1) % hues.length] : 220;
}

import type { JSX } from "preact";
import { formatBytes, formatCount, formatShare } from "../format";
import type { Profile } from "../model/profile";
import { chooseEvent } from "../shell/actions";
import { measure, profile, scope } from "../state";
import { Card, Line } from "./Card";

const RATES = [
  ["Fetches that miss I1", "I1mr", "Ir"],
  ["Reads that miss D1", "D1mr", "Dr"],
  ["Writes that miss D1", "D1mw", "Dw"],
  ["Fetches that miss LL", "ILmr", "Ir"],
  ["Reads that miss LL", "DLmr", "Dr"],
  ["Writes that miss LL", "DLmw", "Dw"],
  ["Conditional branches mispredicted", "Bcm", "Bc"],
  ["Indirect branches mispredicted", "Bim", "Bi"],
];

/** Within the filters. NaN if the profile lacks the event. */
function totalOf(name: string): number {
  const { events, selves, strings } = profile.value;
  const costs = selves.costs[events.name.findIndex((id) => strings[id] === name)];
  const within = scope.value;
  return costs?.reduce((sum, cost, row) => sum + (cost && within.includes(selves, row) ? cost : 0), 0) ?? NaN;
}

export function describeCaches({ caches, strings }: Profile): string {
  const descriptions = Array.from(
    caches.name,
    (name, row) =>
      `${strings[name]} ${formatBytes(caches.size[row])}, ${caches.ways[row]}-way, ${caches.line[row]}-byte lines`,
  );
  return [...new Set(descriptions)].join("\n");
}

export function Misses(): JSX.Element | null {
  const rates = RATES.map(([label, event, of]) => ({ label, event, of, count: totalOf(event) }))
    .filter(({ count }) => !Number.isNaN(count))
    .map((rate) => ({ ...rate, whole: totalOf(rate.of) }))
    .filter(({ whole }) => whole);
  if (!rates.length) return null;
  return (
    <Card title="Miss rates" detail="simulated">
      {rates.map(({ label, event, of, count, whole }) => (
        <Line key={event} isCurrent={measure.value.event.name === event} onClick={() => chooseEvent(event)}>
          <span class="clipped" title={`${label}: ${formatCount(count)} ${event} of ${formatCount(whole)} ${of}`}>
            {label}
          </span>
          <span class="muted">{formatCount(count)}</span>
          <span class="card-figure">{formatShare(count, whole)}</span>
        </Line>
      ))}
    </Card>
  );
}

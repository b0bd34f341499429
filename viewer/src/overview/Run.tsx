import type { JSX } from "preact";
import { formatAmount, formatCount, formatShare, formatTime } from "../format";
import { FIRST_WAITING_STATE, type Profile } from "../model/profile";
import type { Sampling } from "../page";
import { facts, isFiltered, measure, profile, scope } from "../state";
import { Card, Some } from "./Card";
import { describeCaches } from "./Misses";
import { timesByState, type Usage, usagesOf } from "./summary";

type Entry = [name: string, text: string];

function wasCounted({ runs, strings }: Profile): boolean {
  return runs.collector.some((collector) => strings[collector] === "count");
}

function headlines(): Entry[] {
  const { event, total } = measure.value;
  const { sampling } = facts.value;
  const entries: Entry[] = [
    [event.unit === "count" ? event.description || event.name : event.name, formatAmount(total, event.unit)],
  ];
  const times = timesByState(scope.value);
  const timeFrom = (state: number): number => times.reduce((sum, { id, cost }) => sum + (id >= state ? cost : 0), 0);
  if (times.length) entries.push(["of thread time waiting", formatShare(timeFrom(FIRST_WAITING_STATE), timeFrom(0))]);
  const calls = scope.value.calls().reduce((sum, count) => sum + (count || 0), 0);
  if (calls) entries.push(["calls", formatCount(calls)]);
  // Under count, time and memory are the engine's too. No filter narrows them.
  if (isFiltered.value) return entries;
  for (const { name, value, unit } of wasCounted(profile.value) ? [] : usagesOf(profile.value))
    if (name === "peak resident size" || (name === "real time" && profile.value.runs.length === 2))
      entries.push([name, formatAmount(value, unit)]);
  if (sampling?.samples)
    entries.push([
      `CPU ${sampling.samples > 1 ? "samples" : "sample"}, ±${sampling.margin.toFixed(1)} points`,
      formatCount(sampling.samples),
    ]);
  return entries;
}

export function Headlines(): JSX.Element {
  return (
    <div class="headlines">
      {headlines().map(([name, text]) => (
        <div key={name}>
          <strong>{text}</strong>
          <span class="muted">{name}</span>
        </div>
      ))}
    </div>
  );
}

function usageLine({ name, value, unit }: Usage): JSX.Element {
  return (
    <div class="card-line">
      <span class="clipped">{name}</span>
      <span>{Number.isNaN(value) ? "unknown" : formatAmount(value, unit)}</span>
    </div>
  );
}

export function Usages(): JSX.Element | null {
  const usages = usagesOf(profile.value);
  if (!usages.length) return null;
  return (
    <Card title="Usage" detail={wasCounted(profile.value) ? "whole run, with the counting engine's own" : "whole run"}>
      <Some items={usages} limit={7} line={usageLine} />
    </Card>
  );
}

function samplingEntries(sampling: Sampling): Entry[] {
  const qualities = (["complete", "inferred", "guessed", "cut", "missing"] as const).filter((name) => sampling[name]);
  const kernel = sampling.kernelTotalCpu === null ? "" : `; the kernel counted ${formatTime(sampling.kernelTotalCpu)}`;
  return [
    ["Margin", sampling.samples ? `CPU shares are within ±${sampling.margin.toFixed(1)} points, 19 times in 20` : ""],
    ["Stacks", qualities.map((name) => `${formatShare(sampling[name], sampling.samples)} ${name}`).join(", ")],
    ["CPU", `${formatTime(sampling.sampledCpu)} sampled${kernel}`],
  ];
}

function runEntries({ runs, strings }: Profile): Entry[] {
  const run = runs.length - 1;
  const join = (...parts: (string | number)[]): string => parts.filter(Boolean).join(", ");
  return [
    ["Runs", run > 1 ? `${run}, summed; the last is described here` : ""],
    ["Command", strings[runs.command[run]]],
    [
      "Started",
      runs.start_time[run]
        ? `${new Date(runs.start_time[run] / 1e6).toISOString().slice(0, 19).replace("T", " ")} UTC`
        : "",
    ],
    ["Ended", ["", `with exit status ${runs.status[run]}`, `by signal ${runs.status[run]}`][runs.ending[run]]],
    ["Machine", join(strings[runs.host[run]], strings[runs.cpu[run]])],
    [
      "Collector",
      join(
        strings[runs.collector[run]],
        strings[runs.sampler[run]],
        runs.interval[run] ? `every ${formatTime(runs.interval[run])}` : "",
      ),
    ],
  ];
}

export function Run(): JSX.Element | null {
  const { sampling } = facts.value;
  const entries = [
    ...runEntries(profile.value),
    ["Caches", describeCaches(profile.value)],
    ...(sampling ? samplingEntries(sampling) : []),
  ].filter(([, text]) => text);
  if (!entries.length) return null;
  return (
    <Card title="Run">
      <dl class="run-facts">
        {entries.flatMap(([name, text]) => [<dt key={name}>{name}</dt>, <dd key={`${name} text`}>{text}</dd>])}
      </dl>
    </Card>
  );
}

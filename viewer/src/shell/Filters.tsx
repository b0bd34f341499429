import type { JSX } from "preact";
import { formatTime } from "../format";
import { partLabel, processLabel, rankedThreadLabel } from "../labels";
import { memo } from "../model/memo";
import type { Profile } from "../model/profile";
import { NO_FILTER, Scope } from "../model/scope";
import { filters, profile } from "../state";
import { chooseRank } from "./actions";

/** Only threads and parts that have facts are worth choosing. */
const usedIn = memo(({ samples, selves, threads, parts }: Profile) => {
  const used = { thread: new Uint8Array(threads.length), part: new Uint8Array(parts.length) };
  for (const { length, thread, part } of [samples, selves])
    for (let row = 0; row < length; row++) used.thread[thread[row]] = used.part[part[row]] = 1;
  const idsOf = (marks: Uint8Array): number[] => Array.from(marks.keys()).filter((id) => marks[id]);
  return { threads: idsOf(used.thread), parts: idsOf(used.part) };
});

interface Props {
  name: "process" | "thread" | "rank" | "part";
  all: string;
  ids: number[];
  labelOf: (id: number) => string;
}

function Filter({ name, all, ids, labelOf }: Props): JSX.Element | null {
  const chosen = filters[name].value;
  if (ids.length < 2 && chosen === null) return null;
  const choose = (text: string): void => {
    if (name === "process") filters.thread.go(null);
    (name === "rank" ? chooseRank : filters[name].go)(text ? Number(text) : null);
  };
  return (
    <select
      aria-label={`Filter by ${name}`}
      class={chosen === null ? "" : "active"}
      value={chosen ?? ""}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option value="">{all}</option>
      {ids.map((id) => (
        <option key={id} value={id}>
          {labelOf(id)}
        </option>
      ))}
      {chosen !== null && !ids.includes(chosen) && <option value={chosen}>No such {name}</option>}
    </select>
  );
}

export function Filters(): JSX.Element {
  const shown = profile.value;
  const { processes, threads } = shown;
  const used = usedIn(shown);
  const processIds = [...new Set(used.threads.map((id) => threads.process[id]))];
  const ranks = [...new Set(processIds.filter((id) => processes.has_rank[id]).map((id) => processes.rank[id]))];
  const processScope = new Scope(shown, { ...NO_FILTER, process: filters.process.value, rank: filters.rank.value });
  const threadIds = used.threads.filter((id) => processScope.threads[id]);
  const partIds = new Map(used.parts.map((id) => [partLabel(shown, id), id]));
  if (filters.part.value !== null && used.parts.includes(filters.part.value))
    partIds.set(partLabel(shown, filters.part.value), filters.part.value);
  const time = filters.time.value;
  return (
    <>
      <Filter
        name="rank"
        all="All ranks"
        ids={ranks.sort((left, right) => left - right)}
        labelOf={(rank) => `Rank ${rank}`}
      />
      {(processIds.length > ranks.length || filters.process.value !== null) && (
        <Filter name="process" all="All processes" ids={processIds} labelOf={(id) => processLabel(shown, id)} />
      )}
      {(used.threads.length > processIds.length || filters.thread.value !== null) && (
        <Filter name="thread" all="All threads" ids={threadIds} labelOf={(id) => rankedThreadLabel(shown, id)} />
      )}
      <Filter
        name="part"
        all="All parts"
        ids={[...partIds.values()]}
        labelOf={(id) => (id ? `Part ${partLabel(shown, id)}` : "(no part)")}
      />
      {time && (
        <button
          class="active"
          title="Show the whole run again"
          aria-label="Clear the time range"
          onClick={() => filters.time.go(null)}
        >
          {formatTime(time[0])} – {formatTime(time[1])} ×
        </button>
      )}
    </>
  );
}

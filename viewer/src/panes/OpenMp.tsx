import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { choiceSetting, textSetting } from "../address";
import { colourOfKind, KIND_TEXTS, SplitBar } from "../charts/SplitBar";
import { formatShare, formatTime } from "../format";
import { rankedThreadLabel, regionPlace } from "../labels";
import {
  functionTimeOf,
  hasTeam,
  type Kind,
  KINDS,
  largestLoss,
  largestTeam,
  lossOf,
  type Split,
  teamTimeOf,
} from "../model/openmp";
import { functionName, sourcePath } from "../model/profile";
import { shortName } from "../names";
import { LargestLoss, LEAST_LOSS } from "../overview/LargestLoss";
import { type Column, nameColumn } from "../parts/columns";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { Table } from "../parts/Table";
import { filters, isFiltered, profile, scope, select, selected, showsAbsolute } from "../state";
import "./OpenMp.css";

const LISTS = [
  ["regions", "Regions"],
  ["threads", "Threads", "A click on a thread filters to it"],
  [
    "self",
    "Functions",
    "Each function's own time, with its time in the runtime and the idleness that its serial code causes",
  ],
  ["inclusive", "Inclusive", "Functions, with all that they call"],
] as const;

const list = choiceSetting("split", ["regions", "threads", "self", "inclusive"]);
const sort = textSetting("losses");

const teamTime = computed(() => teamTimeOf(scope.value));

function formatPart(time: number, whole: number): string {
  if (!time) return "–";
  return showsAbsolute.value ? formatTime(time) : formatShare(time, whole);
}

const REMEDIES: Partial<Record<Kind, string>> = {
  overhead: "fewer, larger regions, chunks or tasks",
  imbalance: "schedule(dynamic) or schedule(guided)",
  insufficient: "a region around that code",
  barrier: "nowait, or a better schedule",
  sync: "a reduction, or private data",
};

function Remedy(): JSX.Element | null {
  const { whole, isCrowded } = teamTime.value;
  const kind = largestLoss(whole);
  if (isCrowded || !REMEDIES[kind] || whole[kind] < LEAST_LOSS * whole.total || largestTeam(profile.value) === 1)
    return null;
  return (
    <p class="muted">
      Threads are {KIND_TEXTS[kind].meaning}. Try {REMEDIES[kind]}.
    </p>
  );
}

function Whole(): JSX.Element {
  const { whole } = teamTime.value;
  return (
    <section class="openmp-whole" aria-label="All thread time">
      <header>
        <p>
          <LargestLoss />
        </p>
        <Remedy />
      </header>
      <SplitBar split={whole} />
      <ul>
        {KINDS.map((kind) => (
          <li key={kind} class={whole[kind] ? "" : "muted"} title={KIND_TEXTS[kind].meaning}>
            <strong data-cost={whole[kind]}>{formatPart(whole[kind], whole.total)}</strong>
            <i class="swatch" style={colourOfKind(kind)} />
            <span class="clipped">{KIND_TEXTS[kind].name}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}

function figureColumns(rows: Split[], wholeOf: (row: Split) => number): Column<Split>[] {
  const figure = (key: string, title: string, hint: string, timeOf: (row: Split) => number): Column<Split> => {
    const isTime = showsAbsolute.value || key === "total";
    return {
      key,
      title,
      hint,
      width: Math.max(isTime ? 7 : 6, title.length - 1),
      cell: (row) => (
        <span class={timeOf(row) ? "" : "muted"} data-cost={timeOf(row)}>
          {isTime && timeOf(row) ? formatTime(timeOf(row)) : formatPart(timeOf(row), wholeOf(row))}
        </span>
      ),
      order: (row) => timeOf(row) / (isTime ? 1 : wholeOf(row)),
    };
  };
  const longest = rows[0]?.total;
  return [
    {
      key: "loss",
      title: "By time lost",
      hint: "Thread time, of which all but work is lost",
      width: 12,
      cell: (row) => <SplitBar split={row} full={longest} />,
      order: lossOf,
    },
    figure("total", "Time", "Summed over threads", (row) => row.total),
    ...KINDS.filter((kind) => teamTime.value.whole[kind]).map((kind) => {
      const { title, name, meaning } = KIND_TEXTS[kind];
      return figure(kind, title, `${name}: ${meaning}`, (row) => row[kind]);
    }),
  ];
}

function Regions(): JSX.Element {
  const { regions } = teamTime.value;
  const name = nameColumn<Split>("Region", profile.value, (row) => row.id);
  const cell = (row: Split): JSX.Element => {
    if (!row.id) return <span class="clipped">(serial code)</span>;
    const place = regionPlace(profile.value, row.id);
    const whole = functionName(profile.value, row.id);
    return (
      <>
        <span class="clipped" title={whole}>
          {shortName(place ? whole.replace(/ \[OpenMP region \d+\]$/, "") : whole)}
        </span>
        <span class="clipped muted" title={sourcePath(profile.value, row.id)}>
          {place}
        </span>
      </>
    );
  };
  return (
    <Table
      label="Regions"
      rows={regions}
      columns={[...figureColumns(regions, (row) => row.total), { ...name, cell }]}
      sort={sort}
      isCurrent={({ id }) => id > 0 && id === selected.value}
      onPick={({ id }) => id && select(id)}
    />
  );
}

function Threads(): JSX.Element {
  const { threads } = teamTime.value;
  const labelOf = ({ id }: Split): string =>
    rankedThreadLabel(profile.value, id) + (profile.value.threads.team[id] ? " (master)" : "");
  const name: Column<Split> = {
    key: "name",
    title: "Thread",
    isText: true,
    cell: (row) => (
      <span class="clipped" title={labelOf(row)}>
        {labelOf(row)}
      </span>
    ),
    order: (row) => -row.id,
  };
  return (
    <Table
      label="Team threads"
      rows={threads}
      columns={[...figureColumns(threads, (row) => row.total), name]}
      sort={sort}
      isCurrent={({ id }) => id === filters.thread.value}
      onPick={({ id }) => filters.thread.go(id === filters.thread.value ? null : id)}
    />
  );
}

function Functions({ kind }: { kind: "self" | "inclusive" }): JSX.Element {
  const rows = functionTimeOf(scope.value)[kind];
  const name = nameColumn<Split>("Function", profile.value, (row) => row.id);
  return (
    <Table
      label={`Losses by function, ${kind}`}
      rows={rows}
      columns={[...figureColumns(rows, () => teamTime.value.whole.total), name]}
      sort={sort}
      isCurrent={({ id }) => id === selected.value}
      onPick={({ id }) => select(id)}
      empty="These threads were idle, in no function of the program."
    />
  );
}

const WHOLES = {
  regions: "each region's own time",
  threads: "each thread's own time",
  self: "all thread time",
  inclusive: "all thread time",
};

function NoTeam(): JSX.Element {
  if (hasTeam(profile.value) && isFiltered.value)
    return <Notice kind="empty">No time of an OpenMP team passes the filters.</Notice>;
  return (
    <Notice kind="empty" title="No OpenMP team was seen">
      <p>
        Run <code>tacho record COMMAND</code>, without <code>--calls</code>, on a program that uses libgomp or libomp.
      </p>
      <p>This pane then splits its threads' time into work and losses.</p>
    </Notice>
  );
}

export function OpenMp(): JSX.Element {
  const { whole, isCrowded } = teamTime.value;
  if (!whole.total) return <NoTeam />;
  return (
    <div class="pane openmp">
      {isCrowded && (
        <Notice kind="doubt">
          Waiting for a processor counts as other, and makes teammates wait too. Use fewer threads, or a less busy
          machine.
        </Notice>
      )}
      <Whole />
      <PaneBar
        title={`${formatTime(whole.total)} of thread time`}
        detail={!showsAbsolute.value && `100% is ${WHOLES[list.value]}`}
      >
        <Segmented label="Split by" options={LISTS} value={list.value} onChange={list.go} />
      </PaneBar>
      {list.value === "regions" ? (
        <Regions />
      ) : list.value === "threads" ? (
        <Threads />
      ) : (
        <Functions kind={list.value} />
      )}
    </div>
  );
}

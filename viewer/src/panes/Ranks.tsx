import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { textSetting } from "../address";
import { RankBars } from "../charts/RankBars";
import { formatAmount, formatCount, formatShare } from "../format";
import {
  costsByRank,
  costsOfRank,
  mpiShare,
  ranksOf,
  selfShare,
  type Share,
  type Spread,
  spreadsOf,
} from "../model/ranks";
import { NO_FILTER, Scope } from "../model/scope";
import { type Column, nameColumn } from "../parts/columns";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Table } from "../parts/Table";
import { ROW_HEIGHT } from "../parts/VirtualList";
import { chooseRank } from "../shell/actions";
import { facts, filters, measure, profile, select, selected } from "../state";
import "./Ranks.css";

const functionSort = textSetting("spreads");
const callSort = textSetting("mpi");

const numbers = computed(() => ranksOf(profile.value).numbers);
const event = computed(() => measure.value.event);

/** A rank, a process or a thread would leave nothing to compare, so only the other filters narrow this pane. */
const jobScope = computed(
  () => new Scope(profile.value, { ...NO_FILTER, part: filters.part.value, time: filters.time.value }),
);
const jobMeasure = computed(() => jobScope.value.measure(event.value));

interface Listing {
  share: Share;
  spreads: Spread[];
}

const listingOf = (share: Share): Listing => ({ share, spreads: spreadsOf(share, numbers.value) });
const functions = computed(() => listingOf(selfShare(jobMeasure.value)));
const mpiCalls = computed(() => listingOf(mpiShare(jobMeasure.value, facts.value.mpiCalls)));

function toggleRank(rank: number): void {
  chooseRank(rank === filters.rank.value ? null : rank);
}

function useFigureColumns({ share, spreads }: Listing): Column<Spread>[] {
  const chosen = filters.rank.value;
  const place = chosen === null ? -1 : numbers.value.indexOf(chosen);
  const ofChosen = useMemo(() => (place < 0 ? null : costsOfRank(share, place)), [share, place]);
  const amount = (cost: number): string => formatAmount(cost, event.value.unit);
  const width = Math.max(8, amount(functions.value.spreads[0]?.most ?? 0).length, amount(spreads[0]?.most ?? 0).length);
  const figure = (key: string, title: string, costOf: (row: Spread) => number): Column<Spread> => ({
    key,
    title,
    width: Math.max(width, title.length),
    cell: (row) => <span data-cost={costOf(row)}>{amount(costOf(row))}</span>,
    order: costOf,
  });
  const ratioOf = ({ most, mean }: Spread): number => (mean > 0 ? most / mean : 0);
  return [
    figure("max", "Max", (row) => row.most),
    figure("mean", "Mean", (row) => row.mean),
    figure("min", "Min", (row) => row.least),
    ...(ofChosen ? [figure("chosen", `Rank ${chosen}`, (row) => ofChosen.get(row.id) ?? 0)] : []),
    {
      key: "ratio",
      title: "Max/mean",
      hint: "1 is an even spread",
      width: 9,
      cell: (row) => (ratioOf(row) ? ratioOf(row).toFixed(2) : ""),
      order: ratioOf,
    },
    {
      key: "slowest",
      title: "Slowest",
      hint: "The rank that has the maximum",
      width: 8,
      cell: ({ slowest }) => (
        <button class="link" tabIndex={-1} title={`Filter to rank ${slowest}`} onClick={() => chooseRank(slowest)}>
          {slowest}
        </button>
      ),
      order: (row) => -row.slowest,
    },
  ];
}

function Functions(): JSX.Element {
  const { spreads } = functions.value;
  const name = nameColumn<Spread>("Function, self", profile.value, (row) => row.id);
  return (
    <section class="ranks-section">
      <Table
        label="Functions over ranks"
        rows={spreads}
        columns={[...useFigureColumns(functions.value), name]}
        sort={functionSort}
        isCurrent={({ id }) => id === selected.value}
        onPick={({ id }) => select(id)}
        empty="No rank has a cost here."
      />
    </section>
  );
}

function MpiCalls(): JSX.Element {
  const { spreads } = mpiCalls.value;
  const { inclusive, total } = jobMeasure.value;
  const callOf = ({ id }: Spread) => facts.value.mpiCalls[id];
  const inside = spreads.reduce((sum, { mean }) => sum + mean * numbers.value.length, 0);
  const name: Column<Spread> = {
    key: "name",
    title: `MPI call, inclusive: ${formatShare(inside, total)} of all`,
    isText: true,
    cell: (row) => <span class="clipped">{callOf(row).name}</span>,
    order: (row) => callOf(row).name,
  };
  return (
    <section class="ranks-section mpi" style={{ height: `${(Math.max(spreads.length, 2.5) + 1) * ROW_HEIGHT + 2}px` }}>
      <Table
        label="MPI calls"
        rows={spreads}
        columns={[...useFigureColumns(mpiCalls.value), name]}
        sort={callSort}
        isCurrent={(row) => callOf(row).functions.includes(selected.value)}
        onPick={(row) =>
          select(callOf(row).functions.reduce((best, id) => (inclusive[id] > inclusive[best] ? id : best)))
        }
        empty="No cost was seen inside MPI."
      />
    </section>
  );
}

function SelectedByRank(): JSX.Element {
  const costs = useMemo(() => costsByRank(jobMeasure.value, selected.value), [jobMeasure.value, selected.value]);
  const { name, unit } = event.value;
  const most = costs.reduce((best, { inclusive }) => Math.max(best, inclusive), 0);
  return (
    <>
      <PaneBar
        title={`The selected function in ${costs.length > 1 ? `each of ${formatCount(costs.length)} ranks` : "1 rank"}`}
        detail={`up to ${formatAmount(most, unit)} ${name}`}
      >
        {["self", "inclusive"].map((kind) => (
          <span key={kind} class="muted">
            <i class="swatch" style={{ background: `var(--${kind})` }} />
            {kind}
          </span>
        ))}
      </PaneBar>
      <RankBars costs={costs} unit={unit} chosen={filters.rank.value} onPick={toggleRank} />
    </>
  );
}

export function Ranks(): JSX.Element {
  if (!numbers.value.length)
    return (
      <Notice kind="empty" title="No process has a rank">
        <p>
          <code>mpirun -n N tacho record -o DIR/run.tacho COMMAND</code> writes a file for each rank.
        </p>
        <p>
          <code>tacho view DIR</code> then compares them here.
        </p>
      </Notice>
    );
  return (
    <div class="pane">
      {facts.value.rankWarnings.map((warning) => (
        <Notice key={warning} kind="doubt">
          {warning}
        </Notice>
      ))}
      {(filters.process.value !== null || filters.thread.value !== null) && (
        <Notice kind="estimate" title="Whole ranks">
          The process and thread filters do not narrow this pane.
        </Notice>
      )}
      <SelectedByRank />
      <Functions />
      <MpiCalls />
    </div>
  );
}

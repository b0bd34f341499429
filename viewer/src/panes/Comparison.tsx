import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { choiceSetting, flagSetting, textSetting } from "../address";
import { formatAmount, formatCount, formatShare } from "../format";
import { type Change, changeIn, changesBetween } from "../model/changes";
import type { Measure } from "../model/measure";
import { functionName, type Profile } from "../model/profile";
import type { Column } from "../parts/columns";
import { FunctionName } from "../parts/FunctionName";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { Table } from "../parts/Table";
import { baseMeasure, baseProfile, facts, isFiltered, measure, select, selected } from "../state";
import { DifferentialFlame } from "./Flame";
import "./Comparison.css";

const view = choiceSetting("compare", ["list", "flame"]);
const ranking = choiceSetting("change", ["self", "inclusive"]);
const hidesNoise = flagSetting("quiet");
const sort = textSetting("changes");

const changes = computed(() => {
  const { leaderOf = [], baseLeaderOf = [], baseOf = [] } = facts.value;
  return baseMeasure.value ? changesBetween(baseMeasure.value, measure.value, { leaderOf, baseLeaderOf, baseOf }) : [];
});

/** Margins were worked out for one event, over the whole of both profiles. */
const knowsNoise = computed(
  () => !!facts.value.withinNoise && facts.value.comparedEvent === measure.value.event.name && !isFiltered.value,
);

function isNoise({ before, after }: Change): boolean {
  const { withinNoise, inclusiveWithinNoise, baseWithinNoise } = facts.value;
  if (!knowsNoise.value) return false;
  if (after) return !!(ranking.value === "self" ? withinNoise : inclusiveWithinNoise)?.[after.leader];
  return !!before && before[ranking.value] === before.self && !!baseWithinNoise?.[before.leader];
}

function signed(change: number, format: (size: number) => string): string {
  return change ? (change > 0 ? "+" : "−") + format(Math.abs(change)) : "";
}

function toneOf(change: number): string {
  return change > 0 ? "worse" : change < 0 ? "better" : "";
}

function columnsOf(older: Measure, newer: Measure, rows: Change[]): Column<Change>[] {
  const kind = ranking.value;
  const amount = (cost: number): string => formatAmount(cost, newer.event.unit);
  const width = Math.max(8, amount(Math.max(older.whole, newer.whole)).length);
  const greatest = rows.reduce((most, row) => Math.max(most, Math.abs(changeIn(row, kind))), 0);
  const ownerOf = ({ before, after }: Change): [Profile, number] =>
    after ? [newer.profile, after.leader] : [older.profile, before?.leader ?? 0];
  const side = (key: "before" | "after", title: string): Column<Change> => ({
    key,
    title,
    width,
    cell: (row) => (row[key] ? amount(row[key][kind]) : ""),
    order: (row) => row[key]?.[kind] ?? 0,
  });
  const calls: Column<Change> = {
    key: "calls",
    title: "Calls",
    hint: "The change in calls",
    width: 10,
    cell: (row) => signed(changeIn(row, "calls"), formatCount),
    order: (row) => Math.abs(changeIn(row, "calls")),
  };
  return [
    {
      key: "change",
      title: "Change",
      width: width + 3,
      cell: (row) => {
        const change = changeIn(row, kind);
        return (
          <span class={`cost change ${isNoise(row) ? "muted" : toneOf(change)}`} data-cost={change}>
            <i style={{ width: `${(100 * Math.abs(change)) / greatest || 0}%` }} />
            <span>{signed(change, amount) || "–"}</span>
          </span>
        );
      },
      order: (row) => Math.abs(changeIn(row, kind)),
    },
    {
      key: "ratio",
      title: "Of old",
      hint: "The change as a share of the function's old cost",
      width: 8,
      cell: ({ before, after }) =>
        before?.[kind] ? signed(changeIn({ before, after }, kind), (size) => formatShare(size, before[kind])) : "",
      order: (row) => (row.before?.[kind] ? changeIn(row, kind) / row.before[kind] : Number.MAX_VALUE),
    },
    side("before", "Old"),
    side("after", "New"),
    ...(rows.some((row) => changeIn(row, "calls")) ? [calls] : []),
    {
      key: "name",
      title: "Function",
      isText: true,
      cell: (row) => (
        <>
          <FunctionName profile={ownerOf(row)[0]} id={ownerOf(row)[1]} />
          {!row.before && <span class="tag worse">new</span>}
          {!row.after && <span class="tag better">vanished</span>}
          {isNoise(row) && (
            <span class="tag" title="Sampling alone could explain this change">
              noise
            </span>
          )}
        </>
      ),
      order: (row) => functionName(...ownerOf(row)),
    },
  ];
}

function ChangeList({ older }: { older: Measure }): JSX.Element {
  const [all, kind, isQuiet] = [changes.value, ranking.value, hidesNoise.value];
  const rows = useMemo(
    () => all.filter((row) => (changeIn(row, kind) || changeIn(row, "calls")) && !(isQuiet && isNoise(row))),
    [all, kind, isQuiet],
  );
  const leader = facts.value.leaderOf?.[selected.value];
  return (
    <Table
      label="Changes"
      rows={rows}
      columns={columnsOf(older, measure.value, rows)}
      sort={sort}
      isCurrent={({ after }) => after?.leader === leader}
      onPick={({ after }) => after && select(after.leader)}
      empty={isQuiet && knowsNoise.value ? "No function changed by more than its noise." : "No function changed."}
    />
  );
}

function Totals({ older, newer }: { older: Measure; newer: Measure }): JSX.Element {
  const { name, unit } = newer.event;
  const change = newer.total - older.total;
  const tiles = [
    [formatAmount(older.total, unit), `old: ${facts.value.baseTitle}`, ""],
    [formatAmount(newer.total, unit), `new: ${facts.value.title}`, ""],
    [
      (older.total && signed(change, (size) => formatShare(size, Math.abs(older.total)))) ||
        (change ? "new" : "No change"),
      `${signed(change, (size) => formatAmount(size, unit))} ${name}`,
      toneOf(change),
    ],
  ];
  return (
    <div class="headlines totals">
      {tiles.map(([figure, caption, tone]) => (
        <div key={caption}>
          <strong class={tone}>{figure}</strong>
          <span class="clipped muted" title={caption}>
            {caption}
          </span>
        </div>
      ))}
    </div>
  );
}

export function Comparison(): JSX.Element {
  const [older, newer] = [baseMeasure.value, measure.value];
  if (!baseProfile.value)
    return (
      <Notice kind="empty" title="No profile to compare with">
        <code>tacho view --base OLD NEW</code> shows what changed between two profiles.
      </Notice>
    );
  if (!older)
    return <Notice kind="empty">The old profile has no {newer.event.name}. Choose an event that both have.</Notice>;
  const isList = view.value === "list";
  return (
    <div class="pane comparison">
      {facts.value.comparisonWarnings.map((warning) => (
        <Notice key={warning} kind="doubt">
          {warning}
        </Notice>
      ))}
      {isFiltered.value && <Notice kind="doubt">The filters narrow only the new profile. The old one is whole.</Notice>}
      <div class="comparison-head">
        <Totals older={older} newer={newer} />
        <Segmented
          label="View"
          options={[
            ["list", "List"],
            ["flame", "Flame graph"],
          ]}
          value={view.value}
          onChange={view.go}
        />
      </div>
      {isList && (
        <PaneBar
          title="Changes"
          detail={`in ${ranking.value} ${newer.event.name}${newer.hasStacks && !knowsNoise.value ? "; noise is not known" : ""}`}
        >
          {knowsNoise.value && (
            <button aria-pressed={hidesNoise.value} onClick={() => hidesNoise.go(!hidesNoise.value)}>
              Hide noise
            </button>
          )}
          <Segmented
            label="Cost"
            options={[
              ["self", "Self"],
              ["inclusive", "Inclusive"],
            ]}
            value={ranking.value}
            onChange={ranking.go}
          />
        </PaneBar>
      )}
      <div class="comparison-body">{isList ? <ChangeList older={older} /> : <DifferentialFlame />}</div>
    </div>
  );
}

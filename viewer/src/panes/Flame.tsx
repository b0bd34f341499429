import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { flagSetting, textSetting } from "../address";
import { functionColours } from "../charts/boxes";
import { changeColouring } from "../charts/changeColouring";
import { type Colouring, FlameGraph } from "../charts/FlameGraph";
import { denominatorOf, EstimateNotice, NoCost } from "../charts/treeText";
import { formatCost, formatCount } from "../format";
import { type Matches, matchesOf } from "../model/matches";
import type { Direction, Measure } from "../model/measure";
import { EVERYTHING, follow, pathTo, treeOf, type TreeNode } from "../model/tree";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { baseMeasure, facts, measure } from "../state";
import "./Flame.css";

const isInverted = flagSetting("inverted");
/** The ids of the functions from the root to the box that has the whole width. */
const zoom = textSetting("zoom");
const search = textSetting("match");

function direction(): Direction {
  return isInverted.value ? "callers" : "callees";
}

function zoomTo(top: TreeNode): void {
  const steps = pathTo(top).slice(1);
  zoom.go(steps.map(({ functionId }) => functionId).join("."));
}

function invert(value: boolean): void {
  isInverted.go(value);
  zoom.go("");
}

function MatchedShare({ matches: { count, least, most } }: { matches: Matches }): JSX.Element {
  const [low, high] = [least, most].map((cost) => formatCost(measure.value, cost));
  const explanation =
    low === high
      ? "Cost with a matching function on the stack"
      : "Without stacks, the cost with a matching function on the stack is known only to lie between these";
  return (
    <span class="chart-key flame-matched" role="status" title={explanation} data-cost={least}>
      <i />
      {count
        ? `${low === high ? low : `${low} to ${high}`} in ${formatCount(count)} function${count > 1 ? "s" : ""}`
        : "No match"}
    </span>
  );
}

/** While there is a search, what it does not match fades. */
function withMatches(colouring: Colouring, matches: Matches): Colouring {
  const { isMatch } = matches;
  return {
    ...colouring,
    legend: <MatchedShare matches={matches} />,
    colours: (surface) => {
      const colourOf = colouring.colours(surface);
      const [match, behind] = ["--match", "--surface"].map(surface.style);
      return (node) => (isMatch[node.functionId] ? match : `color-mix(in srgb, ${colourOf(node)} 40%, ${behind})`);
    },
  };
}

interface Props {
  title: string;
  detail: string;
  colouring: Colouring;
  /** Where a tree comes from two measures, the one that is less sure. */
  leastSure: Measure;
}

function FlamePane({ title, detail, colouring, leastSure }: Props): JSX.Element {
  const root = treeOf(measure.value, EVERYTHING, direction());
  const top = useMemo(() => follow(root, zoom.value.split(".").filter(Boolean).map(Number)), [root, zoom.value]);
  const matches = useMemo(() => search.value && matchesOf(measure.value, search.value), [measure.value, search.value]);
  const shown = useMemo(() => (matches ? withMatches(colouring, matches) : colouring), [colouring, matches]);
  return (
    <div class="pane flame">
      <PaneBar title={title} detail={detail}>
        <input
          type="search"
          aria-label="Highlight functions"
          placeholder="Highlight"
          title="Part of a name; | separates several"
          value={search.value}
          onInput={(event) => search.adjust(event.currentTarget.value)}
        />
        <Segmented
          label="Direction"
          options={[
            [false, "Plain", "Callers above their callees"],
            [true, "Inverted", "Self cost first, and its callers below"],
          ]}
          value={isInverted.value}
          onChange={invert}
        />
        <button disabled={top === root} title="Key: Escape" onClick={() => zoomTo(root)}>
          Reset zoom
        </button>
      </PaneBar>
      <EstimateNotice measure={leastSure} />
      {root.children().length ? (
        <FlameGraph measure={measure.value} direction={direction()} top={top} onZoom={zoomTo} colouring={shown} />
      ) : (
        <NoCost measure={measure.value} />
      )}
    </div>
  );
}

export function Flame(): JSX.Element {
  const { profile } = measure.value;
  const colouring = useMemo<Colouring>(
    () => ({
      colours: (surface) => {
        const colourOf = functionColours(surface, profile);
        return (node) => colourOf(node.functionId);
      },
    }),
    [profile],
  );
  return (
    <FlamePane
      title="Flame graph"
      detail={denominatorOf(measure.value)}
      colouring={colouring}
      leastSure={measure.value}
    />
  );
}

/** The new profile's flame graph, coloured by each path's change. */
export function DifferentialFlame(): JSX.Element {
  const base = baseMeasure.value;
  const colouring = useMemo(
    () => base && changeColouring(base, measure.value, direction(), facts.value),
    [base, measure.value, direction(), facts.value],
  );
  if (!base || !colouring)
    return (
      <Notice kind="empty" title="Nothing to compare with">
        <code>tacho view --base OLD NEW</code> compares two profiles that both have {measure.value.event.name}.
      </Notice>
    );
  return (
    <FlamePane
      title="Change by path"
      detail={`Widths are of the new profile; ${denominatorOf(measure.value)}`}
      colouring={colouring}
      leastSure={base.hasStacks ? measure.value : base}
    />
  );
}

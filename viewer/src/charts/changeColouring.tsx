// The colours and words of a differential flame graph.
import { formatAmount, formatShare } from "../format";
import type { Direction, Measure } from "../model/measure";
import { EVERYTHING, treeOf } from "../model/tree";
import { type Change, changesBetween, type Pairing } from "../model/treeChanges";
import type { Facts } from "../page";
import type { Colouring } from "./FlameGraph";

/** Half the cost, or twice it, has the full colour. */
const FULL_RATIO = 2;
/** Standard deviations that sampling stays within, 19 times in 20. */
const NOISE_DEVIATIONS = 1.96;

function pairingOf({ baseOf = [], leaderOf = [], baseLeaderOf = [] }: Facts): Pairing {
  return { oldKey: (id) => baseLeaderOf[id], newKey: (id) => (baseOf[id] >= 0 ? baseOf[id] : -1 - leaderOf[id]) };
}

/** What one sample weighs; 0 for costs that were not sampled by time. */
function intervalOf({ event, hasStacks, profile }: Measure): number {
  if (!hasStacks || event.unit !== "nanoseconds") return 0;
  return profile.runs.interval.reduce((longest, interval) => Math.max(longest, interval || 0), 0);
}

function signed(difference: number, size: string): string {
  return `${difference < 0 ? "−" : "+"}${size}`;
}

function relativeChange({ before, after }: Change): string {
  if (!before) return "new";
  const size = Math.abs(after - before);
  return size <= before * 1e-12 ? "same" : signed(after - before, formatShare(size, before));
}

export function changeColouring(base: Measure, measure: Measure, direction: Direction, facts: Facts): Colouring {
  const changeOf = changesBetween(
    treeOf(base, EVERYTHING, direction),
    treeOf(measure, EVERYTHING, direction),
    pairingOf(facts),
  );
  const [oldInterval, newInterval] = [base, measure].map(intervalOf);
  const isNoise = ({ before, after }: Change): boolean =>
    Math.abs(after - before) < NOISE_DEVIATIONS * Math.sqrt(before * oldInterval + after * newInterval);
  const amount = (cost: number): string => formatAmount(cost, measure.event.unit);
  return {
    colours: ({ style }) => {
      const [better, unchanged, worse] = ["--much-better", "--unchanged", "--much-worse"].map(style);
      return (node) => {
        const change = changeOf(node);
        if (isNoise(change)) return unchanged;
        const doublings = Math.log(change.after / change.before) / Math.log(FULL_RATIO);
        // The root lets a change of a few percent be seen.
        const strength = Math.round(100 * Math.sqrt(Math.min(1, Math.abs(doublings))));
        return `color-mix(in srgb, ${doublings > 0 ? worse : better} ${strength}%, ${unchanged})`;
      };
    },
    outline: "--muted",
    figure: (node) => relativeChange(changeOf(node)),
    facts: (node) => {
      const change = changeOf(node);
      const { before, after } = change;
      return (
        <>
          <div>
            Old {amount(before)}, new {amount(after)}:{" "}
            <b>
              {signed(after - before, amount(Math.abs(after - before)))} ({relativeChange(change)})
            </b>
          </div>
          {isNoise(change) && <div class="muted">Sampling alone could explain this change.</div>}
        </>
      );
    },
    legend: (
      <span class="chart-key" title="Widths are of the new profile, so a path that is gone has no box.">
        Half the cost <i class="flame-scale" /> twice, or new
        {oldInterval + newInterval > 0 && " · Grey: within sampling noise"}
      </span>
    ),
  };
}

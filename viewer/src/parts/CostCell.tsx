import type { JSX } from "preact";
import { describeCost, formatCost } from "../format";
import type { Measure } from "../model/measure";

/** A shorter bar would be a speck. */
const LEAST_BAR = 0.03;

interface Props {
  measure: Measure;
  cost: number;
  kind?: "self" | "inclusive";
  /** The cost that fills the bar; by default the measure's whole. */
  full?: number;
}

/** A cost in the form that the user has chosen, with a bar. Its width is the variable --cost-width. */
export function CostCell({ measure, cost, kind = "inclusive", full = measure.whole }: Props): JSX.Element {
  const share = Math.min(1, Math.abs(cost) / full || 0);
  return (
    <span class={`cost ${kind} ${cost ? "" : "zero"}`} title={describeCost(measure, cost)} data-cost={cost}>
      {share >= LEAST_BAR && <i style={{ width: `${100 * share}%` }} />}
      <span>{cost ? formatCost(measure, cost) : "–"}</span>
    </span>
  );
}

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatAmount } from "../format";
import type { RankCost } from "../model/ranks";
import { Tooltip } from "../parts/Tooltip";
import { useCanvas } from "../parts/useCanvas";

const LEAST_WIDTH = 3;
const MOST_WIDTH = 96;
const LABEL_WIDTH = 44;
const AXIS_HEIGHT = 18;

interface Props {
  costs: RankCost[];
  unit: string;
  chosen: number | null;
  onPick: (rank: number) => void;
}

/** Where ranks outnumber the room, a bar stands for several and shows the slowest, so that no straggler is hidden. */
function barsOf(costs: RankCost[], width: number): { bars: RankCost[]; ranksInBar: number; step: number } {
  const ranksInBar = Math.ceil((costs.length * LEAST_WIDTH) / Math.max(width, LEAST_WIDTH));
  const bars: RankCost[] = [];
  costs.forEach((cost, place) => {
    const index = Math.floor(place / ranksInBar);
    if (!bars[index] || cost.inclusive > bars[index].inclusive) bars[index] = cost;
  });
  return { bars, ranksInBar, step: Math.min(MOST_WIDTH, width / bars.length) };
}

/** A bar for each rank: its inclusive cost, with its self cost at the foot. */
export function RankBars({ costs, unit, chosen, onPick }: Props): JSX.Element {
  const [pointer, setPointer] = useState<{ x: number; y: number; bar: RankCost } | null>(null);
  const canvas = useCanvas(
    ({ context, width, height, style }) => {
      const { bars, ranksInBar, step } = barsOf(costs, width);
      const chosenBar = Math.floor(costs.findIndex(({ rank }) => rank === chosen) / ranksInBar);
      const floor = height - AXIS_HEIGHT;
      const scale = floor / bars.reduce((most, bar) => Math.max(most, bar.inclusive), 0);
      const gap = Math.min(step / 6, 8);
      const fill = (colour: string, index: number, from: number, to: number): void => {
        context.fillStyle = style(colour);
        context.fillRect(index * step + gap / 2, floor - to, step - gap, to - from);
      };
      context.font = style("--font");
      context.textAlign = step < LABEL_WIDTH / 2 ? "left" : "center";
      bars.forEach(({ self, inclusive }, index) => {
        context.globalAlpha = 1;
        context.fillStyle = style("--selected");
        if (index === chosenBar) context.fillRect(index * step, 0, step, height);
        context.fillStyle = style("--muted");
        if (index % Math.ceil(LABEL_WIDTH / step) === 0)
          context.fillText(String(costs[index * ranksInBar].rank), (index + 0.5) * step, height - 4);
        context.globalAlpha = chosenBar < 0 || index === chosenBar ? 1 : 0.5;
        fill("--control-line", index, -1, 0);
        fill("--self", index, 0, self * scale);
        fill("--inclusive", index, self * scale, inclusive * scale);
      });
    },
    [costs, chosen],
  );
  const barAt = ({ offsetX }: MouseEvent): RankCost | undefined => {
    const { bars, step } = barsOf(costs, canvas.width);
    return bars[Math.floor(offsetX / step)];
  };
  return (
    <>
      <canvas
        ref={canvas.ref}
        class="rank-bars"
        role="img"
        aria-label="The selected function in each rank"
        onClick={(event) => {
          const bar = barAt(event);
          if (bar) onPick(bar.rank);
        }}
        onPointerMove={(event) => {
          const bar = barAt(event);
          setPointer(bar ? { x: event.clientX, y: event.clientY, bar } : null);
        }}
        onPointerLeave={() => setPointer(null)}
      />
      {pointer && (
        <Tooltip x={pointer.x} y={pointer.y}>
          <strong>Rank {pointer.bar.rank}</strong>
          <div>{formatAmount(pointer.bar.self, unit)} self</div>
          <div>{formatAmount(pointer.bar.inclusive, unit)} inclusive</div>
          <div class="muted">Click to {pointer.bar.rank === chosen ? "show all ranks" : "filter to it"}</div>
        </Tooltip>
      )}
    </>
  );
}

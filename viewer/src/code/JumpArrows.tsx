import type { JSX } from "preact";
import { CODE_ROW_HEIGHT } from "./CodeList";
import type { CodeRows, Jump } from "./instructionRows";

const LANE_WIDTH = 8;
const TIP = 12;
const BEND = 4;
const MIDDLE = CODE_ROW_HEIGHT / 2;

export function gutterWidth(lanes: number): number {
  return lanes * LANE_WIDTH + TIP;
}

/** A jump with no lane has only its two ends. */
function pathIn({ from, to, lane }: Jump, row: number, width: number): string {
  const x = width - TIP - lane * LANE_WIDTH + LANE_WIDTH / 2;
  if (row !== from && row !== to) return `M${x} 0V${CODE_ROW_HEIGHT}`;
  const tip = row === to ? `m-4 -3l4 3l-4 3` : "";
  if (!lane || from === to) return `M${x} ${MIDDLE}H${width - 1}${tip}`;
  const side = row === Math.min(from, to) ? 1 : -1;
  return `M${x} ${MIDDLE + side * MIDDLE}V${MIDDLE + side * BEND}q0 ${-side * BEND} ${BEND} ${-side * BEND}H${width - 1}${tip}`;
}

/** One row's slice of the arrows. Those of the current row stand out, and loops have a colour. */
export function JumpArrows({ code, row, current }: { code: CodeRows; row: number; current: number }): JSX.Element {
  const width = gutterWidth(code.lanes);
  const here = code.jumps.filter(({ from, to, lane }) =>
    lane ? Math.min(from, to) <= row && row <= Math.max(from, to) : row === from || row === to,
  );
  const classOf = ({ from, to }: Jump): string =>
    from === current || to === current ? "current" : to <= from ? "backward" : "";
  return (
    <svg class="code-jumps" width={width} height={CODE_ROW_HEIGHT} aria-hidden="true">
      {here.map((jump) => (
        <path class={classOf(jump)} d={pathIn(jump, row, width)} />
      ))}
    </svg>
  );
}

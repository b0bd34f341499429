import type { JSX } from "preact";
import { formatCount } from "../format";
import { placeLabel } from "../labels";
import { KINDS } from "../model/exceptions";
import { exceptions, pane, profile } from "../state";
import { Card, Line } from "./Card";

export function Raised(): JSX.Element | null {
  if (!exceptions.value) return null;
  const { firstNan, isLowerBound, totals } = exceptions.value;
  const figures = KINDS.map(({ description }, kind) => [
    description,
    `${isLowerBound[kind] ? "at least " : ""}${formatCount(totals[kind])}`,
  ]);
  if (firstNan)
    figures.push(["First NaN", placeLabel(profile.value, firstNan.line.file, firstNan.line.line) || "no line"]);
  return (
    <Card title="Floating-point exceptions" detail="click for their lines">
      {figures.map(([name, figure]) => (
        <Line key={name} isCurrent={false} onClick={() => pane.go("fpe")}>
          <span class="clipped">{name}</span>
          <span>{figure}</span>
        </Line>
      ))}
    </Card>
  );
}

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { hueOf } from "../format";
import { rankedThreadLabel, wholeLabel } from "../labels";
import { baseName } from "../model/profile";
import { CostCell } from "../parts/CostCell";
import { FunctionName } from "../parts/FunctionName";
import { filters, measure, profile, select, selected } from "../state";
import { Card, Line, Some } from "./Card";
import { costsByObject, costsByThread, hottestFunctions, hottestPath, type Share } from "./summary";

const LINES = 8;
const MOST_STEPS = 200;

function FunctionLine({ id, cost, kind }: Share & { kind: "self" | "inclusive" }): JSX.Element {
  return (
    <Line isCurrent={id === selected.value} onClick={() => select(id)}>
      <FunctionName profile={profile.value} id={id} />
      <CostCell
        measure={measure.value}
        cost={cost}
        kind={kind}
        full={kind === "self" ? hottestFunctions(measure.value)[0].cost : undefined}
      />
    </Line>
  );
}

export function HottestFunctions(): JSX.Element {
  return (
    <Card title="Hottest functions" detail={`self, of ${wholeLabel(measure.value)}`}>
      {hottestFunctions(measure.value)
        .slice(0, LINES)
        .map((share) => (
          <FunctionLine key={share.id} {...share} kind="self" />
        ))}
    </Card>
  );
}

export function HottestPath(): JSX.Element | null {
  const [isOpen, setOpen] = useState(false);
  const path = hottestPath(measure.value);
  const hidden = path.length <= LINES ? 0 : Math.max(0, path.length - (isOpen ? MOST_STEPS : LINES - 1));
  if (path.length < 2) return null;
  return (
    <Card
      title="Hottest path"
      detail={measure.value.hasStacks ? "inclusive, callers first" : "inclusive, estimated from call edges"}
    >
      {hidden > 0 && (
        <button class="card-line muted" disabled={isOpen} onClick={() => setOpen(true)}>
          {hidden} outer calls…
        </button>
      )}
      <div class="path">
        {path.slice(hidden).map(({ functionId, cost, depth }) => (
          <FunctionLine key={depth} id={functionId} cost={cost} kind="inclusive" />
        ))}
      </div>
    </Card>
  );
}

export function Libraries(): JSX.Element | null {
  const { functions, objects, strings } = profile.value;
  const shares = costsByObject(measure.value);
  if (!shares.some(({ id }) => id)) return null;
  const line = ({ id, cost }: Share): JSX.Element => {
    const hottest = hottestFunctions(measure.value).find((share) => functions.object[share.id] === id)?.id ?? 0;
    const path = strings[objects.path[id]];
    return (
      <Line key={id} isCurrent={false} onClick={() => select(hottest)}>
        <span class="function-name" title={path}>
          <i class="swatch" style={{ "--hue": hueOf(profile.value, hottest) }} />
          <span>{baseName(path) || "(unknown)"}</span>
        </span>
        <CostCell measure={measure.value} cost={cost} kind="self" />
      </Line>
    );
  };
  return (
    <Card title="Programs and libraries" detail={`self ${measure.value.event.name}`}>
      <Some items={shares} limit={5} line={line} />
    </Card>
  );
}

export function Threads(): JSX.Element | null {
  const shares = costsByThread(measure.value);
  const chosen = filters.thread.value;
  if (shares.length < 2 && chosen === null) return null;
  const line = ({ id, cost }: Share): JSX.Element => (
    <Line key={id} isCurrent={id === chosen} onClick={() => filters.thread.go(id === chosen ? null : id)}>
      <span class="clipped">{rankedThreadLabel(profile.value, id)}</span>
      <CostCell measure={measure.value} cost={cost} />
    </Line>
  );
  return (
    <Card title="Threads" detail={`${measure.value.event.name}; click to filter`}>
      <Some items={shares} limit={5} line={line} />
    </Card>
  );
}

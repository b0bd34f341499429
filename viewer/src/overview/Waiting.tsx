import type { JSX } from "preact";
import { formatShare, formatTime } from "../format";
import { locationLabel } from "../labels";
import { functionName, STATE_NAMES } from "../model/profile";
import { shortName } from "../names";
import type { WaitSite } from "../page";
import { facts, isFiltered, profile, scope, select } from "../state";
import { Card, Line, Some } from "./Card";
import { timesByState } from "./summary";

const STATE_TITLES: Record<string, string | undefined> = {
  unknown: "in an unknown state",
  user: "running its own code",
  kernel: "running in the kernel",
  "run queue": "ready, but no CPU was free",
  sleep: "sleeping",
  "I/O": "waiting for I/O",
  lock: "waiting for a lock",
  poll: "waiting in poll",
  "other wait": "waiting otherwise",
};

function colourOf(state: number): { background: string } {
  return { background: `var(--state-${state})` };
}

export function States(): JSX.Element | null {
  const times = timesByState(scope.value);
  const whole = times.reduce((sum, { cost }) => sum + cost, 0);
  if (!whole) return null;
  return (
    <Card title="CPU against waiting" detail={`100% = ${formatTime(whole)} of thread time`}>
      <div class="state-bar">
        {times.map(({ id, cost }) => (
          <i key={id} title={STATE_NAMES[id]} style={{ ...colourOf(id), flexGrow: (1000 * cost) / whole }} />
        ))}
      </div>
      {times.map(({ id, cost }) => (
        <div key={id} class="card-line">
          <span class="clipped">
            <i class="swatch" style={colourOf(id)} />
            {STATE_TITLES[STATE_NAMES[id]] ?? STATE_NAMES[id]}
          </span>
          <span class="muted">{formatTime(cost)}</span>
          <span class="card-figure">{formatShare(cost, whole)}</span>
        </div>
      ))}
    </Card>
  );
}

function waitLine(wait: WaitSite): JSX.Element {
  const names = [wait.function, wait.callee].filter(Boolean).map((id) => functionName(profile.value, id));
  const kind = STATE_NAMES[wait.state];
  const hint = [
    names.join(" → "),
    locationLabel(profile.value, wait.location),
    `${formatTime(wait.time)} in all, in ${wait.threads} ${wait.idle ? "idle " : ""}${wait.threads > 1 ? "threads" : "thread"}`,
  ];
  const cells = (
    <>
      <span class={`clipped ${wait.idle ? "muted" : ""}`} title={hint.filter(Boolean).join("\n")}>
        <i class="swatch" style={colourOf(wait.state)} />
        {names.map(shortName).join(" → ") || (STATE_TITLES[kind] ?? "(unknown)")}
      </span>
      <span class="tag">{wait.idle ? `${kind}, idle` : kind}</span>
      <span class="card-figure">{formatTime(wait.longest)}</span>
    </>
  );
  if (!wait.function) return <div class="card-line">{cells}</div>;
  return (
    <Line isCurrent={false} onClick={() => select(wait.function)}>
      {cells}
    </Line>
  );
}

export function WaitSites(): JSX.Element | null {
  const { waits } = facts.value;
  if (!waits.length) return null;
  return (
    <Card title="Where it waited" detail={`${isFiltered.value ? "unfiltered; " : ""}the most in one thread`}>
      <Some items={waits} limit={5} line={waitLine} />
    </Card>
  );
}

// What the timeline says in words: its legend, and the tooltip of a moment.
import type { JSX } from "preact";
import { formatTime } from "../format";
import type { Activity } from "../model/activity";
import { FIRST_WAITING_STATE, STATE_NAMES } from "../model/profile";
import { stacksOf } from "../model/stacks";
import { selected } from "../state";
import { labelOf } from "./boxes";
import { stateVariable } from "./Track";

const FRAMES_SHOWN = 6;

function StateKey({ state }: { state: number }): JSX.Element {
  return (
    <span class="chart-key">
      <i style={{ background: `var(${stateVariable(state)})` }} />
      {STATE_NAMES[state]}
    </span>
  );
}

export function Legend({ activity }: { activity: Activity }): JSX.Element {
  const states = Array.from(STATE_NAMES.keys()).filter((state) => activity.hasState[state]);
  const groups = [
    { title: "Running", members: states.filter((state) => state < FIRST_WAITING_STATE) },
    { title: "Waiting", members: states.filter((state) => state >= FIRST_WAITING_STATE) },
  ];
  return (
    <div class="chart-foot timeline-legend" aria-label="Legend">
      {groups
        .filter(({ members }) => members.length)
        .map(({ title, members }) => (
          <span key={title} class="timeline-keys">
            <strong>{title}</strong>
            {members.map((state) => (
              <StateKey key={state} state={state} />
            ))}
          </span>
        ))}
      <span class="chart-key timeline-presence">
        <i />
        <span class="clipped">{labelOf(activity.profile, selected.value)[1]}</span> on the stack
      </span>
    </div>
  );
}

/** A sample's state and the inner end of its stack. */
export function SampleFacts({ activity, row }: { activity: Activity; row: number }): JSX.Element {
  const { profile } = activity;
  const { functionOf, parent } = stacksOf(profile);
  const state = profile.samples.state[row];
  const duration = activity.durations?.[row];
  const frames: number[] = [];
  let node = profile.samples.node[row];
  for (; node && frames.length < FRAMES_SHOWN; node = parent[node]) frames.push(functionOf[node]);
  return (
    <>
      <div>
        {state < FIRST_WAITING_STATE ? "Running" : "Waiting"}: <StateKey state={state} />
        {duration ? `, ${formatTime(duration)}` : ""}
      </div>
      {profile.samples.count[row] === 0 && (
        <div class="muted">Known only from the kernel's totals: it came no later than this.</div>
      )}
      {frames.map((id, index) => (
        <div key={index} class={index ? "clipped muted" : "clipped"}>
          {index > 0 && "← "}
          {labelOf(profile, id).join("")}
        </div>
      ))}
      {node > 0 && <div class="muted">← …</div>}
    </>
  );
}

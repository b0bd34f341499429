import "./CallGraph.css";
import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { choiceSetting, flagSetting, type Setting } from "../address";
import { denominator } from "../code/CodeList";
import { Drawing } from "../graph/Drawing";
import { layOut } from "../graph/layout";
import { type Limits, neighbourhoodOf } from "../graph/neighbourhood";
import { saveSvg } from "../graph/save";
import { usePanZoom, ZOOM_STEP } from "../graph/usePanZoom";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { useSize } from "../parts/useSize";
import { measure, selected, showsAbsolute } from "../state";

const DEPTHS = ["0", "1", "2", "3", "5", "all"];
const PERCENTS = ["0", "0.1", "1", "2", "5", "10", "20"];
const callerDepth = choiceSetting("up", ["2", ...DEPTHS]);
const calleeDepth = choiceSetting("down", ["2", ...DEPTHS]);
const leastPercent = choiceSetting("least", ["2", ...PERCENTS]);
const isDownward = flagSetting("downward");

interface LimitProps {
  label: string;
  hint: string;
  setting: Setting<string>;
  choices: string[];
  unit?: string;
}

function Limit({ label, hint, setting, choices, unit = "" }: LimitProps): JSX.Element {
  return (
    <label class="graph-limit" title={hint}>
      {label}
      <select aria-label={label} value={setting.value} onChange={(event) => setting.go(event.currentTarget.value)}>
        {choices.map((choice) => (
          <option value={choice}>{choice + unit}</option>
        ))}
      </select>
    </label>
  );
}

function depthOf({ value }: Setting<string>): number {
  return value === "all" ? Infinity : +value;
}

function chosenLimits(): Limits {
  return { callers: depthOf(callerDepth), callees: depthOf(calleeDepth), leastShare: +leastPercent.value / 100 };
}

/** Sums the edges around the selection, and runs the layout, which is slowest the first time. */
export function rehearseGraph(): void {
  layOut(measure.value, neighbourhoodOf(measure.value, selected.value, chosenLimits()), isDownward.value);
}

export function CallGraph(): JSX.Element {
  const shown = measure.value;
  const id = selected.value;
  const limits = chosenLimits();
  const around = useMemo(() => neighbourhoodOf(shown, id, limits), [shown, id, ...Object.values(limits)]);
  const layout = useMemo(
    () => layOut(shown, around, isDownward.value),
    [around, isDownward.value, showsAbsolute.value],
  );
  const drawing = useMemo(() => <Drawing measure={shown} layout={layout} />, [layout]);
  const surface = useRef<HTMLDivElement>(null);
  const size = useSize(surface);
  const { transform, fit, zoom, handlers } = usePanZoom(layout, size);
  const save = (): void => {
    const element = surface.current?.querySelector(".graph-drawing");
    if (element) saveSvg(element, layout, `Inclusive and self cost. ${denominator(shown)}.`);
  };
  return (
    <div class="pane">
      <PaneBar title="Call graph" detail={denominator(shown)}>
        <Limit label="Callers" hint="Levels of callers" setting={callerDepth} choices={DEPTHS} />
        <Limit label="Callees" hint="Levels of callees" setting={calleeDepth} choices={DEPTHS} />
        <Limit
          label="At least"
          hint="Leave out calls that share less than this of the chosen function's inclusive cost"
          setting={leastPercent}
          choices={PERCENTS}
          unit="%"
        />
        <button onClick={save}>Save SVG</button>
      </PaneBar>
      {!shown.hasStacks && !shown.profile.calls.length && (
        <Notice kind="estimate" title="No calls">
          This profile has none. <code>tacho count</code> and <code>tacho record</code> collect them.
        </Notice>
      )}
      <div class="graph">
        <div
          ref={surface}
          class="graph-surface"
          role="group"
          aria-label="Call graph. Arrow keys pan, plus and minus zoom, and f fits."
          tabIndex={0}
          {...handlers}
        >
          <svg>{size.width > 0 && <g transform={transform}>{drawing}</g>}</svg>
        </div>
        {around.isCut && (
          <span class="graph-note">
            Cut to the costliest {around.functions.length} functions and {around.edges.length} calls
          </span>
        )}
        <span class="segmented graph-zoom">
          <button
            title="Put callees below their callers"
            aria-pressed={isDownward.value}
            onClick={() => isDownward.go(!isDownward.value)}
          >
            Top down
          </button>
          <button aria-label="Zoom out" title="Zoom out (-)" onClick={() => zoom(1 / ZOOM_STEP)}>
            −
          </button>
          <button title="Show the whole graph (f)" onClick={fit}>
            Fit
          </button>
          <button aria-label="Zoom in" title="Zoom in (+)" onClick={() => zoom(ZOOM_STEP)}>
            +
          </button>
        </span>
      </div>
    </div>
  );
}

// What lies across all of the timeline's tracks: the axis, the starts of parts, the chosen range and the caret.
import type { JSX } from "preact";
import { partLabel } from "../labels";
import type { Activity, Span } from "../model/activity";
import { filters } from "../state";
import { clamped, placeOf, ticksOf } from "./timeAxis";

const NARROWEST_PART = 4;
const TICK_LABEL_WIDTH = 48;

interface Props {
  activity: Activity;
  view: Span;
  width: number;
  range: Span | null;
  caret: number | null;
}

export function TimeMarks({ activity, view, width, range, caret }: Props): JSX.Element {
  const x = (time: number): number => Math.round(placeOf(clamped(time, view), view) * width);
  const stretch = (from: number, to: number) => ({ left: `${x(from)}px`, width: `${x(to) - x(from)}px` });
  const parts = activity.parts
    .map(({ id, start }, index) => ({ id, start, end: activity.parts[index + 1]?.start ?? view[1] }))
    .filter(({ start, end }) => x(end) - x(start) >= NARROWEST_PART);
  return (
    <>
      {ticksOf(view, width).map(({ time, label }) => (
        <span key={time} class="timeline-tick" style={{ left: `${x(time)}px` }}>
          {x(time) + TICK_LABEL_WIDTH < width && label}
        </span>
      ))}
      {parts.map(({ id, start, end }) => (
        <span key={id} class="timeline-part" style={stretch(start, end)}>
          <button
            class="clipped"
            title={`Filter to part ${partLabel(activity.profile, id)}`}
            aria-pressed={filters.part.value === id}
            onClick={() => filters.part.go(filters.part.value === id ? null : id)}
          >
            Part {partLabel(activity.profile, id)}
          </button>
        </span>
      ))}
      {range && (
        <>
          <span class="timeline-outside" style={stretch(view[0], range[0])} />
          <span class="timeline-outside" style={stretch(range[1], view[1])} />
          {range[0] < view[1] && range[1] > view[0] && <span class="timeline-range" style={stretch(...range)} />}
        </>
      )}
      {caret !== null && caret === clamped(caret, view) && (
        <span class="timeline-caret" style={{ left: `${x(caret)}px` }} />
      )}
    </>
  );
}

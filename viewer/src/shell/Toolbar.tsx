import type { JSX } from "preact";
import { canGoBack, canGoForward } from "../address";
import { wholeLabel } from "../labels";
import type { CostEvent } from "../model/events";
import { hasPiece } from "../page";
import { Segmented } from "../parts/Segmented";
import {
  doubts,
  events,
  facts,
  measure,
  pane,
  profile,
  secondEventName,
  secondMeasure,
  showsAbsolute,
  showsInlines,
} from "../state";
import { theme, toggleTheme } from "../theme";
import { chooseEvent, goBack, goForward, showsHelp, toggleInlines } from "./actions";
import { Filters } from "./Filters";

/** Strokes on a grid of 16. */
const ICONS = {
  back: "M10 3 5 8l5 5",
  forward: "M6 3l5 5-5 5",
  dark: "M13.5 9.6A5.8 5.8 0 0 1 6.4 2.5a5.8 5.8 0 1 0 7.1 7.1z",
  light:
    "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  help: "M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.8M8 12.7v.1",
  gauge: "M3.2 13a6.5 6.5 0 1 1 9.6 0M8 9l3-3.5",
};

function Icon({ name }: { name: keyof typeof ICONS }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

function IconButton(props: {
  icon: keyof typeof ICONS;
  label: string;
  shortcut: string;
  onClick: () => void;
  disabled?: boolean;
}): JSX.Element {
  const { icon, label, shortcut, onClick, disabled } = props;
  return (
    <button
      class="icon-button"
      aria-label={label}
      title={`${label}  ( ${shortcut} )`}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

function EventOptions({ without, prefix = "" }: { without?: CostEvent; prefix?: string }): JSX.Element {
  const optionsOf = (some: CostEvent[]): JSX.Element[] =>
    some
      .filter((event) => event !== without)
      .map(({ name, description }) => (
        <option key={name} value={name}>
          {prefix + name}
          {description && description !== name && `: ${description}`}
        </option>
      ));
  const storedCount = profile.value.events.length;
  const derived = optionsOf(events.value.slice(storedCount));
  return (
    <>
      {optionsOf(events.value.slice(0, storedCount))}
      {derived.length > 0 && <optgroup label="Derived">{derived}</optgroup>}
    </>
  );
}

function EventChoosers(): JSX.Element | null {
  const { event } = measure.value;
  if (events.value.length < 2) return null;
  return (
    <>
      <select
        aria-label="Event"
        class="event"
        title={event.description}
        value={event.name}
        onChange={({ currentTarget }) => chooseEvent(currentTarget.value)}
      >
        <EventOptions />
      </select>
      <select
        aria-label="Second event"
        value={secondMeasure.value?.event.name ?? ""}
        onChange={({ currentTarget }) => secondEventName.go(currentTarget.value)}
      >
        <option value="">No second event</option>
        <EventOptions without={event} prefix="+ " />
      </select>
    </>
  );
}

export function Toolbar(): JSX.Element {
  const { title } = facts.value;
  const warnings = doubts.value;
  const otherTheme = theme.value === "dark" ? "light" : "dark";
  return (
    <header class="toolbar">
      <h1>
        <Icon name="gauge" />
        tacho
      </h1>
      <span class="segmented">
        <IconButton icon="back" label="Back" shortcut="[" disabled={!canGoBack.value} onClick={goBack} />
        <IconButton icon="forward" label="Forward" shortcut="]" disabled={!canGoForward.value} onClick={goForward} />
      </span>
      <span class="page-title clipped" title={title}>
        {title}
      </span>
      {warnings.length > 0 && (
        <button class="doubts" title={warnings.join("\n")} onClick={() => pane.go("overview")}>
          {warnings.length} {warnings.length > 1 ? "doubts" : "doubt"}
        </button>
      )}
      <Filters />
      {hasPiece("main-inlines") && (
        <button
          aria-pressed={showsInlines.value}
          title="Show inlined functions as functions  ( i )"
          onClick={toggleInlines}
        >
          Inlines
        </button>
      )}
      <EventChoosers />
      <Segmented
        label="Costs"
        options={[
          [false, "%", "Percentages  ( % )"],
          [true, "123", "Absolute costs  ( % )"],
        ]}
        value={showsAbsolute.value}
        onChange={showsAbsolute.go}
      />
      <span class="denominator" title={measure.value.event.description}>
        <span class="muted">{showsAbsolute.value ? "Total" : "100% ="}</span> {wholeLabel(measure.value)}
      </span>
      <span class="segmented">
        <IconButton icon={otherTheme} label={`Use the ${otherTheme} theme`} shortcut="t" onClick={toggleTheme} />
        <IconButton icon="help" label="Help" shortcut="?" onClick={() => (showsHelp.value = true)} />
      </span>
    </header>
  );
}

import type { JSX } from "preact";

interface Props<Value> {
  /** For screen readers and tests. */
  label: string;
  options: readonly (readonly [value: Value, text: string, hint?: string])[];
  value: Value;
  onChange: (value: Value) => void;
}

/** A row of buttons of which one is pressed. */
export function Segmented<Value>({ label, options, value, onChange }: Props<Value>): JSX.Element {
  return (
    <span class="segmented" role="group" aria-label={label}>
      {options.map(([option, text, hint]) => (
        <button key={text} title={hint} aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </span>
  );
}

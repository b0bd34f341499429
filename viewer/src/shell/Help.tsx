import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { showsHelp } from "./actions";
import { SHORTCUTS } from "./keys";

type Entry = readonly [keys: string, meaning: string, ...unknown[]];

const PANE_KEYS: Entry[] = [
  ["↑ ↓", "Move; in lists also PgUp, PgDn, Home, End"],
  ["← →", "Close or open a group or branch"],
  ["Enter", "Go to the marked function"],
  ["Tab", "Next control"],
  ["+ −", "Graph and timeline: zoom"],
  ["f", "Graph: fit to the pane"],
  ["Enter", "Flame: zoom in; Backspace goes up"],
  ["*", "Tree: open the hottest path"],
  ["Shift", "Timeline: with ← →, choose a range"],
  ["Esc", "Clear the search, zoom or range"],
];

function Keys({ title, entries }: { title: string; entries: Entry[] }): JSX.Element {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {entries.map(([keys, meaning]) => (
          <div key={meaning}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Help(): JSX.Element | null {
  const dialog = useRef<HTMLDialogElement>(null);
  const isShown = showsHelp.value;
  useLayoutEffect(() => dialog.current?.[isShown ? "showModal" : "close"](), [isShown]);
  return (
    <dialog ref={dialog} class="help" aria-label="Help" onClose={() => (showsHelp.value = false)}>
      <header>
        <h2>Keyboard</h2>
        <button onClick={() => (showsHelp.value = false)}>Close</button>
      </header>
      <Keys title="Everywhere" entries={[["1–9 0", "Open a pane"], ...SHORTCUTS]} />
      <Keys title="In lists and panes" entries={PANE_KEYS} />
      <p class="muted">
        <strong>Self</strong> is the cost of a function's own code. <strong>Inclusive</strong> is the cost incurred
        while it was on the stack at least once, so recursion is never counted twice. Functions of one object share a
        colour. The page's address holds all that you have chosen.
      </p>
    </dialog>
  );
}

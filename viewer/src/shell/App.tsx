import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { numberSetting } from "../address";
import { FunctionList } from "./FunctionList";
import { columns } from "./functionRows";
import { Help } from "./Help";
import { OpenPane, Tabs } from "./Panes";
import { Selection } from "./Selection";
import { Toolbar } from "./Toolbar";
import "./shell.css";

const NARROWEST = 240;
const KEY_STEP = 24;

const chosenWidth = numberSetting("split", null);

/** Until it is dragged, the list leaves names the same room whatever columns it has. */
const sideStyle = computed(() => {
  const digits = columns.value.reduce((sum, { width }) => sum + (width ? width + 1 : 0), 0);
  const width = chosenWidth.value === null ? `min(${digits}ch + 21vw, 46vw)` : `${chosenWidth.value}px`;
  return `width: clamp(${NARROWEST}px, ${width}, 75vw)`;
});

function Splitter(): JSX.Element {
  const resize = (width: number): void => chosenWidth.adjust(Math.round(Math.max(NARROWEST, width)));
  return (
    <div
      class="splitter"
      role="separator"
      aria-orientation="vertical"
      aria-label="Width of the function list"
      tabIndex={0}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && resize(event.clientX)}
      onDblClick={() => chosenWidth.adjust(null)}
      onKeyDown={({ key, currentTarget }) => {
        if (key === "ArrowLeft" || key === "ArrowRight")
          resize(currentTarget.offsetLeft + (key === "ArrowLeft" ? -KEY_STEP : KEY_STEP));
      }}
    />
  );
}

export function App(): JSX.Element {
  return (
    <div class="app">
      <Toolbar />
      <aside class="side" style={sideStyle}>
        <FunctionList />
      </aside>
      <Splitter />
      <main class="pane">
        <Selection />
        <Tabs />
        <OpenPane />
      </main>
      <Help />
    </div>
  );
}

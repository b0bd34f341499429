import type { JSX } from "preact";
import { OpenPane, Tabs } from "./Panes";
import "./shell.css";

export function App(): JSX.Element {
  return (
    <div class="app">
      <header class="toolbar" />
      <aside class="side" style={{ width: "420px" }} />
      <div class="splitter" />
      <main class="pane">
        <div class="selection" />
        <Tabs />
        <OpenPane />
      </main>
    </div>
  );
}

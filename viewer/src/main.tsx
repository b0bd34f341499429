import "./theme.css";
import "./base.css";
import "./parts/parts.css";
import { batch, effect } from "@preact/signals";
import { render } from "preact";
import { type Facts, hasPiece, loadJson, loadProfile } from "./page";
import { Notice } from "./parts/Notice";
import { App } from "./shell/App";
import { handleKey } from "./shell/keys";
import { rehearsePanes } from "./shell/rehearsal";
import { baseProfile, facts, profile, showsInlines } from "./state";

const root = document.getElementById("app") ?? document.body;

function showFailure(error: unknown): void {
  render(
    <div class="splash" role="alert">
      <Notice kind="empty" title="This profile cannot be shown">
        <p>{error instanceof Error ? error.message : String(error)}</p>
        <p>
          If the page was cut short or altered on its way here, write it again with <code>tacho view</code>. It needs a
          browser from 2023 or later.
        </p>
      </Notice>
    </div>,
    root,
  );
}

async function show(withInlines: boolean): Promise<void> {
  const variant = <Name extends string>(name: Name): Name | `${Name}-inlines` =>
    withInlines && hasPiece(`${name}-inlines`) ? `${name}-inlines` : name;
  const [main, base, itsFacts] = await Promise.all([
    loadProfile(variant("main")),
    loadProfile(variant("base")),
    loadJson<Facts>(variant("facts")),
  ]);
  if (!main || !itsFacts) throw new Error("The page's data is missing.");
  if (withInlines !== showsInlines.value) return;
  batch(() => {
    profile.value = main;
    baseProfile.value = base;
    facts.value = itsFacts;
  });
  render(<App />, root);
  addEventListener("keydown", handleKey);
  requestAnimationFrame(() => rehearsePanes());
}

render(
  <div class="splash">
    <Notice kind="empty" title="Opening the profile…" />
  </div>,
  root,
);
effect(() => void show(showsInlines.value).catch(showFailure));

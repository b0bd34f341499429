import "./theme.css";
import "./base.css";
import "./parts/parts.css";
import "./theme";
import { render } from "preact";
import { loadProfile } from "./page";
import { App } from "./shell/App";
import { baseProfile, profile } from "./state";

async function start(): Promise<void> {
  const main = await loadProfile("main");
  if (!main) return;
  profile.value = main;
  baseProfile.value = await loadProfile("base");
  render(<App />, document.body);
}

void start();

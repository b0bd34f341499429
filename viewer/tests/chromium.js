// The Chromium that is on PATH, for the tests and the benchmark.
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

export function launch() {
  const executablePath = execSync("command -v chromium || command -v chromium-browser", { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}

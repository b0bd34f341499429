// What the viewer's tests share: a scratch folder, the tacho that $TACHO names, and one Chromium for each test file.
//
//   const profile = collect("count", compile("examples/solver.f90"), "40", "20");
//   const page = await open(view(profile), "pane=flame");
//   const { rows } = report(profile);
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join, resolve } from "node:path";
import { after, afterEach } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "tacho-viewer-"));

export const TACHO = resolve(process.env.TACHO ?? join(ROOT, "build/tacho"));
const COMPILERS = { ".c": "gcc", ".S": "gcc", ".cc": "g++", ".cpp": "g++", ".f90": "gfortran" };

let files = 0;
let browser;
/** Script errors, breaches of the policy and requests, on any page. Any of them fails the test. */
export const problems = [];

/** Runs a program in the scratch folder, and returns its output. It throws if the program fails. */
export function run(program, ...words) {
  return execFileSync(program, words.map(String), { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 });
}

export function tacho(...words) {
  return run(TACHO, ...words);
}

/** Writes a file in the scratch folder, and returns its path. */
export function write(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

/** Builds a source file, by its path from the project's root or an absolute one, with -g -O1 and then the flags. */
export function compile(source, ...flags) {
  const program = join(folder, `${basename(source, extname(source))}${++files}`);
  run(COMPILERS[extname(source)], "-g", "-O1", "-pthread", resolve(ROOT, source), "-o", program, ...flags);
  return program;
}

/** `verb` is "record" or "count", and the words are its options and command. Returns the profile's path. */
export function collect(verb, ...words) {
  const profile = join(folder, `${++files}.tacho`);
  tacho(verb, "-q", "-o", profile, ...words);
  return profile;
}

/** Returns the page's path. */
export function view(...words) {
  const page = join(folder, `${++files}.html`);
  tacho("view", "-o", page, ...words);
  return page;
}

export function report(...words) {
  return JSON.parse(tacho("report", "--json", ...words));
}

/** Opens a page at 1280x720 and waits for the viewer. The options are those of Playwright's newPage. */
export async function open(path, fragment = "", options = {}) {
  browser ??= launch();
  const page = await (await browser).newPage({ viewport: { width: 1280, height: 720 }, locale: "en-US", ...options });
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || problems.push(request.url()));
  await page.goto(`${pathToFileURL(path)}#${fragment}`);
  await page.waitForSelector("body > :not(script, noscript)");
  return page;
}

/** The rows in view. A cost is its exact number, and any other cell its text. */
export function rowsIn(page, name) {
  return page
    .getByRole("grid", { name, exact: true })
    .getByRole("row")
    .evaluateAll((rows) =>
      rows.map((row) =>
        Object.fromEntries(
          Array.from(row.children, (cell) => {
            const cost = cell.querySelector("[data-cost]");
            return [cell.dataset.column, cost ? Number(cost.dataset.cost) : cell.textContent];
          }),
        ),
      ),
    );
}

afterEach(() => assert.deepEqual(problems.splice(0), []));

after(async () => {
  await (await browser)?.close();
  rmSync(folder, { recursive: true });
});

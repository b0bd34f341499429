// The FPE pane, against the fpe view.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { collect, compile, open, report, rowsIn, view, write } from "./harness.js";

const program = compile("tests/programs/fpe.c", "-D_GNU_SOURCE", "-lm");
const record = (scenario) => collect("record", "--fpe", program, scenario);
const KINDS = ["invalid", "divide", "overflow", "underflow"];
const LINES = "Exceptions by line";
const placeOf = ({ file, line }) => (file ? `${basename(file)}:${line}` : "");
const secondsOf = (time) => `${(time / 1e9).toFixed(6)} s`;
const rowOf = (page, text) => page.getByRole("grid", { name: LINES }).getByRole("row").filter({ hasText: text });

async function assertLines(page, rows) {
  await rowOf(page, placeOf(rows[0])).first().waitFor();
  assert.deepEqual(
    (await rowsIn(page, LINES)).map((row) => [row.first, row.line, ...KINDS.map((kind) => row[kind] ?? 0)]),
    rows.map((row) => [secondsOf(row.first_time), placeOf(row), ...KINDS.map((kind) => row[kind])]),
  );
}

async function assertStack(page, { time, stack }) {
  await page.getByText(`after ${secondsOf(time)}`).waitFor();
  assert.deepEqual(
    (await rowsIn(page, "Stack")).slice(0, 4).map((row) => [row.name, row.line]),
    stack.slice(0, 4).map((frame) => [frame.name, placeOf(frame)]),
  );
}

test("the overview leads to the lines and the first NaN of the fpe view, and a line to its stack and source", async () => {
  const profile = record("late_nan");
  const { rows, first_nan } = report("--view", "fpe", profile);
  const page = await open(view(profile));
  await page.getByRole("button", { name: /First NaN/ }).click();
  await assertLines(page, rows);
  await assertStack(page, first_nan);

  await rowOf(page, "overflow").click();
  await assertStack(page, rows.find(({ name }) => name === "overflow").first);
  await page.getByRole("button", { name: "Source" }).click();
  await page.waitForURL(/event=fpe_overflow/);
  await page.getByRole("tabpanel", { name: "Source" }).getByText("overflow").first().waitFor();
});

test("a time range narrows the lines as --time does", async () => {
  const profile = record("late_nan");
  const from = report("--view", "fpe", profile).rows[0].first_time + 25e6;
  const { rows } = report("--view", "fpe", "--time", `${from / 1e9}:`, profile);
  assert.equal(rows.length, 4);
  await assertLines(await open(view(profile), `pane=fpe&time=${from},1e12`), rows);
});

test("an exception in a library is on the line that called it", async () => {
  const profile = record("in_libm");
  const { rows } = report("--view", "fpe", profile);
  const page = await open(view(profile), "pane=fpe");
  await assertLines(page, rows);
  await rowOf(page, `via ${rows[0].via}`).first().waitFor();
});

test("a capped line is marked, and so is only its kind", async () => {
  const profile = record("storm");
  const { rows } = report("--view", "fpe", profile);
  const page = await open(view(profile), "pane=fpe");
  await assertLines(page, rows);
  await page.getByRole("note").getByText("divisions by zero are lower bounds").waitFor();
  assert.match(await rowOf(page, "divide").textContent(), /\+.*capped/);
  assert.doesNotMatch(await rowOf(page, "overflow").textContent(), /\+|capped/);
});

test("without exceptions the pane says so, or how to collect them", async () => {
  const none = await open(view(collect("record", "--fpe", "true")), "pane=fpe");
  await none.getByText("None was seen").waitFor();
  const uncounted = await open(view(write("plain.folded", "main 1\n")), "pane=fpe");
  await uncounted.getByText("tacho record --fpe").waitFor();
});

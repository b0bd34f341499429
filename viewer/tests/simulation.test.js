import assert from "node:assert/strict";
import { test } from "node:test";
import { collect, compile, open, report, view } from "./harness.js";

const profile = collect(
  "count",
  "--cache",
  "--branch",
  "--jumps",
  "--D1=16K,4,32",
  compile("tests/programs/misses.c", "-O0"),
);
const html = view(profile);
const { totals, rows } = report(profile);

test("the overview has the rates and the geometry, and a rate chooses its event", async () => {
  const page = await open(html);
  const reads = page.getByRole("button", { name: /Reads that miss D1/ });
  const [, count, rate] = await reads.locator("span").allTextContents();
  assert.equal(count, totals.D1mr.toLocaleString("en-US"));
  assert.ok(Math.abs(parseFloat(rate) - (100 * totals.D1mr) / totals.Dr) < 0.06);
  assert.match(await page.locator(".run-facts").textContent(), /D1 16.0 KiB, 4-way, 32-byte lines/);
  await reads.click();
  await page.locator(".headlines").getByText(count).waitFor();
});

test("derived events equal the report's", async () => {
  const page = await open(html);
  for (const event of ["L1m", "LLm", "Bm", "CEst"]) {
    await page.getByLabel("Event", { exact: true }).selectOption(event);
    await page.locator(".headlines").getByText(totals[event].toLocaleString("en-US"), { exact: true }).waitFor();
  }
});

for (const pane of ["source", "code"])
  test(`the ${pane} pane counts jumps`, async () => {
    const page = await open(html, `pane=${pane}&function=${rows.find(({ name }) => name === "every_fourth").id}`);
    await page.getByText("taken 750 of 1,000 times (75.0%)").waitFor();
    await page.getByText("taken 1,000 of 1,001 times (99.9%)").waitFor();
  });

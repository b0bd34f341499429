// The OpenMP pane, against the openmp view of the same recording. The machine's load decides what the split is.
import assert from "node:assert/strict";
import { test } from "node:test";
import { collect, compile, open, report, rowsIn, tacho, view, write } from "./harness.js";

const KINDS = ["work", "overhead", "imbalance", "insufficient", "barrier", "sync", "other"];
const program = compile("tests/programs/openmp.c", "-fopenmp", "-D_GNU_SOURCE");
/** Its threads need next to no processor, so a busy machine seldom makes it crowded. */
const SLEEPER = `#include <omp.h>
#include <unistd.h>
int main(void) {
#pragma omp parallel num_threads(3)
    usleep(omp_get_thread_num() ? 200000 : 800000);
    return usleep(100000);
}`;
const profiles = {
  every_loss: collect("record", program, "every_loss"),
  crowded: collect("record", program, "crowded"),
  sleeper: collect("record", "env", "OMP_WAIT_POLICY=passive", compile(write("sleeper.c", SLEEPER), "-fopenmp")),
};
const pages = Object.fromEntries(Object.entries(profiles).map(([name, profile]) => [name, view(profile)]));
/** Reports round each sample's share to whole nanoseconds. */
const SLACK = 10_000;

const gridOf = (page, name) => page.getByRole("grid", { name, exact: true });

/** Rows are paired in order of their figures, since the pane shortens names. */
function assertSameSplits(rows, splits, what) {
  const columns = [["total", () => 1], ...KINDS.map((kind) => [kind, (split) => split[kind]])];
  const kept = splits.filter(({ time }) => time);
  assert.equal(rows.length, kept.length, what);
  for (const [key, shareOf] of columns) {
    const shown = rows.map((row) => row[key] ?? 0).sort((left, right) => left - right);
    const expected = kept.map((split) => split.time * shareOf(split)).sort((left, right) => left - right);
    shown.forEach((time, at) =>
      assert.ok(Math.abs(time - expected[at]) < SLACK, `${what}, ${key}: ${time}, ${expected[at]}`),
    );
  }
}

async function assertSameAsView(page, ...words) {
  const { rows, threads, functions } = report("--view", "openmp", ...words);
  // So tall that every row is in view.
  await page.setViewportSize({ width: 1280, height: 720 + 24 * functions.length });
  const legend = page.getByRole("region", { name: "All thread time" }).locator("[data-cost]");
  await legend.first().waitFor();
  const times = await legend.evaluateAll((cells) => cells.map((cell) => Number(cell.dataset.cost)));
  const whole = Object.fromEntries(KINDS.map((kind, at) => [kind, times[at]]));
  assertSameSplits([{ ...whole, total: times.reduce((sum, time) => sum + time) }], rows.slice(0, 1), "all");
  for (const [button, list, splits] of [
    ["Regions", "Regions", rows.slice(1)],
    ["Threads", "Team threads", threads],
    ["Functions", "Losses by function, self", functions.map(({ self }) => self)],
    ["Inclusive", "Losses by function, inclusive", functions.map(({ inclusive }) => inclusive)],
  ]) {
    await page.getByRole("group", { name: "Split by" }).getByText(button).click();
    const count = Number(await gridOf(page, list).getAttribute("aria-rowcount"));
    if (count) await gridOf(page, list).locator(`[aria-rowindex="${count}"]`).waitFor();
    assertSameSplits(await rowsIn(page, list), splits, list);
  }
}

for (const [scenario, profile] of Object.entries(profiles)) {
  test(`every table equals the openmp view of ${scenario}`, async () => {
    await assertSameAsView(await open(pages[scenario], "pane=openmp"), profile);
  });

  test(`the first screen has the summary's sentence on ${scenario}, and leads to the pane`, async () => {
    const [, sentence] = /^OpenMP: (.*)$/m.exec(tacho("report", "--view", "openmp", profile));
    const page = await open(pages[scenario]);
    const card = page.getByRole("region", { name: "OpenMP" });
    assert.equal(await card.locator("p").textContent(), sentence);
    await card.getByText("All losses").click();
    await page.getByRole("region", { name: "All thread time" }).getByText(sentence).waitFor();
    assert.equal(await page.getByText("Use fewer threads").count(), Number(sentence.includes("free processors")));
  });
}

test("the time range and inlined functions change it as they do the view", async () => {
  const page = await open(pages.every_loss, "pane=openmp&time=100000000,500000000000");
  await assertSameAsView(page, "--time", "0.1:500", profiles.every_loss);
  await assertSameAsView(await open(pages.every_loss, "pane=openmp&inlines=true"), "--inlines", profiles.every_loss);
});

test("a click on a thread filters to it, and another undoes that", async () => {
  const page = await open(pages.every_loss, "pane=openmp&split=threads");
  const master = gridOf(page, "Team threads").getByText("(master)");
  await master.click();
  await page.waitForURL(/thread=/);
  const { tid } = report("--view", "openmp", profiles.every_loss).threads.find(({ team }) => team);
  await assertSameAsView(page, "--thread", tid, profiles.every_loss);
  await page.getByRole("group", { name: "Split by" }).getByText("Threads").click();
  await master.click();
  await page.waitForURL((url) => !url.hash.includes("thread="));
});

test("a page made of one worker has its split, and promises no speed-up", async () => {
  const { tid } = report("--view", "openmp", profiles.sleeper).threads.find(({ team }) => !team);
  const page = await open(view("--thread", tid, profiles.sleeper), "pane=openmp");
  await assertSameAsView(page, "--thread", tid, profiles.sleeper);
  assert.equal(await page.getByText(/times as fast|ran on one thread/).count(), 0);
});

test("nor does a page of a stretch of time, however it was chosen", async () => {
  for (const [path, fragment] of [
    [view("--time", "0.1:500", profiles.sleeper), ""],
    [pages.sleeper, "time=1e8,5e11"],
  ])
    assert.doesNotMatch(
      await (await open(path, fragment)).getByRole("region", { name: "OpenMP" }).textContent(),
      /as fast/,
    );
});

test("a region has its own time, file and line, and the keyboard selects its function", async () => {
  const page = await open(pages.every_loss, "pane=openmp&losses=name");
  await gridOf(page, "Regions").getByText("(serial code)").waitFor();
  const { rows } = report("--view", "openmp", profiles.every_loss);
  const { region, line, time } = rows.find((row) => row.region.startsWith("uneven"));
  const last = (await rowsIn(page, "Regions")).at(-1);
  assert.deepEqual([last.name, last.total], [`unevenopenmp.c:${line}`, time]);
  for (const key of ["p", "End", "Enter"]) await page.keyboard.press(key);
  await page.locator(".selection h2").getByText(region).waitFor();
});

test("without a team the pane says what to do, and the first screen says nothing", async () => {
  const page = await open(view(write("plain.folded", "main 1\n")));
  await page.getByRole("region", { name: "Hottest functions" }).waitFor();
  assert.equal(await page.getByRole("region", { name: "OpenMP" }).count(), 0);
  await page.getByRole("tab", { name: "OpenMP" }).click();
  await page.getByText("tacho record COMMAND").waitFor();
  await (await open(pages.every_loss, "pane=openmp&time=9e12,9.1e12")).getByText("No time of an OpenMP team").waitFor();
});

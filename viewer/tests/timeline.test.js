import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { collect, compile, folder, open, report, run, TACHO, view, write } from "./harness.js";

/** Each thread works for 0.1 s of CPU time. One then sleeps, while the other waits for it. */
const PROGRAM = `
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static void burn(void) {
    for (struct timespec used = {0}; used.tv_nsec < 100000000; clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used))
        for (volatile int i = 0; i < 100000; i++) {}
}
static void *worker(void *unused) { burn(); usleep(400000); return unused; }
int main(void) {
    pthread_t thread;
    burn();
    pthread_create(&thread, 0, worker, 0);
    return pthread_join(thread, 0);
}
`;

const recorded = collect("record", compile(write("turns.c", PROGRAM)));
const recordedPage = view(recorded);
const threads = report("--view", "threads", recorded).rows.sort((left, right) => left.tid - right.tid);

const plot = (page) => page.locator("[data-view]");
const track = (page, { tid }) => page.locator("[data-thread]", { hasText: String(tid) });
const viewOf = async (page) => (await plot(page).getAttribute("data-view")).split(",").map(Number);

function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected}`);
}

async function rangeOf(page) {
  await page.waitForURL(/time=/);
  return new URLSearchParams(new URL(page.url()).hash.slice(1)).get("time").split(",").map(Number);
}

async function pointOn(page, thread, share) {
  const { x, y, width, height } = await track(page, thread).locator("canvas").boundingBox();
  return [x + share * width, y + height / 2];
}

/** The sum of the call tree's outermost rows. */
async function totalInTree(page) {
  await page.getByRole("tab", { name: "Tree", exact: true }).click();
  await page.getByRole("button", { name: "Collapse all" }).click();
  const cells = page.getByRole("grid", { name: "Call tree" }).locator(".cost.inclusive");
  return cells.evaluateAll((all) => all.reduce((sum, cell) => sum + Number(cell.dataset.cost), 0));
}

test("a track shows its thread's running time, and what it waited for", async () => {
  const page = await open(recordedPage, "pane=timeline");
  assert.equal(threads.length, 2);
  // The work takes longer on a busy machine, but the sleep does not.
  const [start, end] = await viewOf(page);
  const middleOfSleep = 1 - 0.25e9 / (end - start);
  for (const [index, thread] of threads.entries()) {
    await page.mouse.move(...(await pointOn(page, thread, middleOfSleep)));
    assert.match(
      await page.getByRole("tooltip").textContent(),
      [/Waiting: lock.*main/, /Waiting: sleep.*worker/][index],
    );
    assertNear(
      Number(await track(page, thread).locator("[data-running]").getAttribute("data-running")),
      thread.self.cpu,
      10,
    );
  }
  assert.match(await page.getByLabel("Legend").textContent(), /Running.*user.*Waiting.*sleep.*lock/);
});

test("a drag filters other panes as --time does", async () => {
  const page = await open(recordedPage, "pane=timeline&event=wall");
  const [start, end] = await viewOf(page);
  await page.mouse.move(...(await pointOn(page, threads[0], 0.8)));
  await page.mouse.down();
  await page.mouse.move(...(await pointOn(page, threads[0], 0.1)));
  await page.mouse.up();
  const [from, to] = await rangeOf(page);
  assertNear((from - start) / (end - start), 0.1, 0.005);
  assertNear((to - start) / (end - start), 0.8, 0.005);
  await page.getByRole("button", { name: "Zoom to range" }).click();
  assert.deepEqual(await viewOf(page), [from, to]);
  assertNear(await totalInTree(page), report("--time", `${from / 1e9}:${to / 1e9}`, recorded).totals.wall, 20);
});

test("a click on a thread's label filters to it", async () => {
  const page = await open(recordedPage, "pane=timeline&event=wall");
  await track(page, threads[1]).getByRole("button").click();
  assert.equal(await page.locator(".timeline-excluded").count(), 1);
  assert.equal(await totalInTree(page), threads[1].self.wall);
});

test("keys choose a range, zoom, and reach the last of 1,000 threads", async () => {
  const sample = (thread, leaf, seconds) =>
    `app 100/${1000 + thread} ${seconds.toFixed(6)}: 1000000 cpu-clock:\n\t10 ${leaf} (/app)\n\t20 main (/app)\n\n`;
  const each = (leaf, start) =>
    Array.from({ length: 1000 }, (_, thread) => sample(thread, leaf, start + thread / 1000));
  const imported = write("threads.txt", [...each("early", 1), ...each("late", 2)].join(""));
  const page = await open(view(imported), "pane=timeline");
  const whole = await viewOf(page);
  assert.ok((await page.locator("[data-thread]").count()) < 50);
  await page.getByRole("grid", { name: "Threads" }).focus();
  for (const key of ["ArrowRight", "Shift+ArrowRight"]) await page.keyboard.press(key);
  const [from, to] = await rangeOf(page);
  assert.ok(from > whole[0]);
  await page.keyboard.press("+");
  const [left, right] = await viewOf(page);
  assertNear(right - left, (whole[1] - whole[0]) / 2, 1);
  const [expected] = Object.values(report("--time", `${from / 1e9}:${to / 1e9}`, imported).totals);
  assert.equal(await totalInTree(page), expected);

  await page.getByRole("tab", { name: "Timeline" }).click();
  await page.getByRole("grid", { name: "Threads" }).focus();
  for (const key of ["Escape", "End", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "app 1999", pressed: true }).waitFor();
  assert.equal(await totalInTree(page), 2_000_000);
});

test("the line under a track shows when the selected function was on the stack", async () => {
  const sample = (tick) =>
    `app 1/1 ${(1 + tick / 1000).toFixed(6)}: 1000000 cpu-clock:\n\t10 ${tick < 30 ? "early" : "late"} (/app)\n\n`;
  const page = await open(
    view(write("phases.txt", Array.from({ length: 100 }, (_, tick) => sample(tick)).join(""))),
    "pane=timeline",
  );
  const marks = () =>
    page
      .locator("[data-thread] canvas")
      .evaluate((canvas) =>
        [0.05, 0.28, 0.32, 0.95].map(
          (share) => canvas.getContext("2d").getImageData(share * canvas.width, canvas.height - 1, 1, 1).data[3] > 0,
        ),
      );
  assert.deepEqual(await marks(), [false, false, true, true]);
  await page.getByRole("grid", { name: "Functions" }).getByText("early").click();
  assert.deepEqual(await marks(), [true, true, false, false]);
});

test("parts are marked, and a click on one filters to it", async () => {
  const dumped = collect("record", "sh", "-c", "sleep 0.2; /proc/$PPID/exe control $$ dump setup; sleep 0.2");
  const page = await open(view(dumped), "pane=timeline&event=wall");
  await page.getByRole("button", { name: "Part 2" }).waitFor();
  await page.getByRole("button", { name: "Part 1 setup" }).click();
  assert.equal(await totalInTree(page), report("--part", "setup", dumped).totals.wall);
});

test("Ctrl with the wheel zooms about the pointer, and Shift with it pans", async () => {
  const page = await open(recordedPage, "pane=timeline");
  const turn = async (key, distance) => {
    const before = await viewOf(page);
    await page.keyboard.down(key);
    await page.mouse.wheel(0, distance);
    await page.keyboard.up(key);
    await page.locator(`[data-view]:not([data-view="${before}"])`).waitFor();
    return viewOf(page);
  };
  const [start, end] = await viewOf(page);
  const length = end - start;
  await page.mouse.move(...(await pointOn(page, threads[0], 0.25)));
  const [from, to] = await turn("Control", -150);
  assertNear((from - start) / length, 1 / 8, 0.005);
  assertNear((to - from) / length, 1 / 2, 0.005);
  const [left, right] = await turn("Shift", 100);
  assertNear((left - from) / (to - from), 100 / (await plot(page).boundingBox()).width, 0.005);
  assertNear(right - left, to - from, 2);
});

test("ranks are named, filter as --rank does, and share their parts", async () => {
  const script = "sleep 0.0$((PMI_RANK + 2)); /proc/$PPID/exe control $$ dump setup; sleep 0.02";
  const profiles = [0, 1].map((rank) => {
    run("env", `PMI_RANK=${rank}`, TACHO, "record", "-q", "-o", "job.tacho", "sh", "-c", script);
    return join(folder, `job.rank${rank}.tacho`);
  });
  const page = await open(view(...profiles), "event=wall");
  await page.locator(".card", { hasText: "click to filter" }).getByText("Rank 1: sh").first().waitFor();
  await page.getByRole("tab", { name: "Timeline" }).click();
  await page.locator("[data-process]", { hasText: "Rank 0: " }).first().waitFor();

  const parts = page.getByLabel("Filter by part");
  assert.deepEqual(await parts.locator("option").allTextContents(), ["All parts", "Part 1 setup", "Part 2"]);
  await parts.selectOption("Part 1 setup");
  assert.equal(await totalInTree(page), report("--part", "setup", ...profiles).totals.wall);
  await parts.selectOption("All parts");
  await page.getByLabel("Filter by rank").selectOption("Rank 1");
  assert.equal(await totalInTree(page), report("--rank", 1, ...profiles).totals.wall);
});

test("a thread with more samples than columns has the same running time alone and in the summary", async () => {
  const sample = (index) =>
    `app 1/${1 + (index % 3 ? 0 : 1)} ${(1 + index / 1000).toFixed(6)}: 1000000 cpu-clock:\n\t10 spin (/app)\n\n`;
  const samples = Array.from({ length: 6000 }, (_, index) => sample(index));
  const page = await open(view(write("dense.txt", samples.join(""))), "pane=timeline");
  const figures = page.locator("[data-running]");
  await figures.nth(2).waitFor();
  const seconds = await figures.evaluateAll((all) => all.map(({ dataset }) => (dataset.running / 1e9).toFixed(6)));
  assert.deepEqual(seconds.map(Number), [6, 4, 2]);
});

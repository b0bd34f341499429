// The function list, the toolbar, the overview, the calls and the comparison, against tacho's own reports.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { collect, compile, open, report, rowsIn, tacho, view, write } from "./harness.js";

const SOURCE = `#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static volatile long sink;
static inline __attribute__((always_inline)) void step(long i) { sink += i * i; }
__attribute__((noipa)) void work(long n) { for (long i = 0; i < n; i++) step(i); }
__attribute__((noipa)) void cheap(long n) { work(n); sink++; }
__attribute__((noipa)) void costly(long n) {
  work(3 * n);
  work(6 * n);
  sink++;
}
__attribute__((noipa)) void *worker(void *n) { for (int i = 0; i < 5; i++) costly((long)n); return 0; }
__attribute__((noipa)) void nap(void) { usleep(400000); sink++; }
int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, 0, worker, (void *)atol(argv[1]));
  for (int i = 0; i < 5; i++) cheap(atol(argv[1]));
  pthread_join(thread, 0);
  if (argc > 2) nap();
}
`;
const program = compile(write("shares.c", SOURCE));
const counted = collect("count", program, 20000);
const countedPage = view(counted);
const recorded = collect("record", program, 3000000, "nap");

const grid = (page, name) => page.getByRole("grid", { name, exact: true });
const rowOf = (page, list, name) =>
  grid(page, list)
    .getByRole("row")
    .filter({ has: page.getByText(name, { exact: true }) });
const named = (rows, name) => rows.find((row) => row.name === name);
const waitForSelection = (page, name) => page.locator(".selection h2").getByText(name, { exact: true }).waitFor();
const numberIn = (text) => Number(text.replaceAll(",", ""));

function linesIn(page, card) {
  return page
    .getByRole("region", { name: card })
    .locator(".card-line:has([data-cost])")
    .evaluateAll((lines) =>
      lines.map((line) => [line.firstChild.textContent, Number(line.querySelector("[data-cost]").dataset.cost)]),
    );
}

async function assertListMatches(page, { rows }, event, names) {
  const shown = await rowsIn(page, "Functions");
  for (const name of names) {
    const { self, inclusive } = named(rows, name);
    assert.deepEqual([named(shown, name).self, named(shown, name).inclusive], [self[event], inclusive[event]], name);
  }
}

test("the function list has the report's figures, and sorts, searches and groups", async () => {
  const page = await open(countedPage);
  const flat = report(counted);
  const figures = (await rowsIn(page, "Functions")).map(({ self, inclusive, calls }) => [
    self,
    inclusive,
    numberIn(calls),
  ]);
  assert.deepEqual(
    figures.slice(0, 10),
    flat.rows.slice(0, 10).map(({ self, inclusive, calls }) => [self.Ir, inclusive.Ir, calls]),
  );
  assert.equal(await page.locator(".denominator").textContent(), `100% = ${flat.totals.Ir.toLocaleString("en-US")} Ir`);

  await grid(page, "Functions").getByRole("button", { name: "Calls" }).click();
  await grid(page, "Functions").press("Home");
  assert.equal(numberIn((await rowsIn(page, "Functions"))[0].calls), Math.max(...flat.rows.map(({ calls }) => calls)));

  await page.getByLabel("Group functions").selectOption("object");
  await grid(page, "Functions").locator("strong").first().waitFor();
  const objects = report(counted, "--view", "objects").rows.map(({ self }) => self.Ir);
  assert.deepEqual(
    (await rowsIn(page, "Functions")).map(({ self }) => self),
    objects,
  );
  await page.getByLabel("Find a function").fill("COSTL");
  assert.deepEqual(
    (await rowsIn(page, "Functions")).slice(1).map(({ name }) => name),
    ["costly"],
  );
});

test("the keyboard selects, opens panes and goes back", async () => {
  const page = await open(countedPage, "", { colorScheme: "dark" });
  await waitForSelection(page, "work");
  await page.keyboard.type("/costly\n2");
  await waitForSelection(page, "costly");
  await grid(page, "Callers").waitFor();
  await page.keyboard.press("p");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await waitForSelection(page, "worker");
  await page.keyboard.press("[");
  await waitForSelection(page, "costly");
  await page.keyboard.press("]");
  await waitForSelection(page, "worker");

  assert.equal(await page.getAttribute("html", "data-theme"), "dark");
  await page.keyboard.type("t%?");
  await page.getByRole("dialog").waitFor();
  await page.waitForURL(/theme=light/);
  await page.reload();
  await waitForSelection(page, "worker");
  assert.equal(await page.getAttribute("html", "data-theme"), "light");
  assert.equal(
    numberIn(await page.locator(".selection-figure strong").nth(1).textContent()),
    named(report(counted).rows, "worker").inclusive.Ir,
  );
});

test("callers have the report's costs, counts and sites", async () => {
  const page = await open(countedPage, "pane=calls");
  const sites = report(counted, "--view", "graph").rows.filter(({ callee }) => callee === "work");
  sites.sort((left, right) => right.inclusive.Ir - left.inclusive.Ir);
  await waitForSelection(page, "work");
  const [costly] = await rowsIn(page, "Callers");
  const cost = sites[0].inclusive.Ir + sites[1].inclusive.Ir;
  assert.deepEqual(
    [costly.name, costly.cost, costly.calls, numberIn(costly.each)],
    ["costly", cost, "10", Math.round(cost / 10)],
  );

  await page.getByRole("button", { name: "By call site" }).click();
  assert.deepEqual(
    (await rowsIn(page, "Callers")).map(({ name, cost, calls, site }) => [name, cost, numberIn(calls), site]),
    sites.map(({ caller, inclusive, calls, line }) => [caller, inclusive.Ir, calls, `shares.c:${line}`]),
  );
  await page.getByRole("button", { name: "Transitive" }).click();
  await page.getByText("Estimate", { exact: true }).waitFor();
  const worker = named(await rowsIn(page, "Callers"), "worker");
  assert.deepEqual([Math.round(worker.cost), worker.distance], [cost, "2"]);
});

test("inlined functions come and go", async () => {
  const page = await open(countedPage);
  await page.getByRole("button", { name: "Inlines" }).click();
  await rowOf(page, "Functions", "step").waitFor();
  const step = report(counted, "--inlines").rows.find(({ name }) => name.startsWith("step"));
  assert.equal(named(await rowsIn(page, "Functions"), "step [inlined]").self, step.self.Ir);
  await page.getByRole("button", { name: "Back" }).click();
  await rowOf(page, "Functions", "step").waitFor({ state: "detached" });
});

test("the overview of a recording agrees with the reports, and filters by thread", async () => {
  const page = await open(view(recorded));
  await waitForSelection(page, "work");
  assert.deepEqual((await linesIn(page, "Hottest functions"))[0], [
    "work",
    named(report(recorded).rows, "work").self.cpu,
  ]);
  assert.deepEqual(
    (await linesIn(page, "Hottest path")).slice(-3).map(([name]) => name),
    ["worker", "costly", "work"],
  );
  const threads = report(recorded, "--view", "threads").rows.sort((left, right) => right.self.cpu - left.self.cpu);
  assert.deepEqual(
    await linesIn(page, "Threads"),
    threads.map(({ name, tid, self }) => [`${name} ${tid}`, self.cpu]),
  );
  assert.match(await page.getByRole("region", { name: "Where it waited" }).textContent(), /nap → usleep/);

  await page.getByRole("region", { name: "Threads" }).getByRole("button").first().click();
  await page.getByLabel("Event", { exact: true }).selectOption("wall");
  await assertListMatches(page, report(recorded, "--thread", threads[0].tid), "wall", ["work"]);
  assert.match(await page.locator(".denominator").textContent(), /wall, filtered$/);
  assert.equal(await page.getByLabel(/Filter by (rank|process|part)/).count(), 0);
});

test("process and part filters narrow the list, and a time range says that it cannot", async () => {
  const dump = (pid, part, cost) =>
    write(`out.${pid}.${part}`, `pid: ${pid}\ncmd: sim\npart: ${part}\nevents: Ir\nfn=f\n1 ${cost}\n`);
  const page = await open(view(dump(11, 1, 1), dump(11, 2, 20), dump(12, 3, 300)), "time=0,5");
  await page.getByText("counts are of the whole run").waitFor();
  await page.getByLabel("Clear the time range").click();
  const cost = async () => (await rowsIn(page, "Functions"))[0].self;
  assert.equal(await cost(), 321);
  await page.getByLabel("Filter by process").selectOption("12 sim");
  assert.equal(await cost(), 300);
  await page.getByLabel("Filter by process").selectOption("All processes");
  await page.getByLabel("Filter by part").selectOption("Part 2");
  assert.equal(await cost(), 20);
});

test("the rank filter narrows the list", async () => {
  for (const rank of [0, 1]) {
    process.env.PMI_RANK = rank;
    tacho("count", "-q", "-o", "rank%r.tacho", program, 9000 << rank);
  }
  delete process.env.PMI_RANK;
  const page = await open(view("rank0.tacho", "rank1.tacho"));
  await page.getByLabel("Filter by rank").selectOption("Rank 1");
  await assertListMatches(page, report("rank1.tacho"), "Ir", ["work"]);
});

test("a derived event stands beside the first, and long names are short and grouped by class", async () => {
  const long = "void ns::Table<std::pair<int, long>, std::less<int> >::insert<char const*>(char const*, unsigned long)";
  const file = write(
    "cache.out",
    `events: Ir I1mr D1mr D1mw\nfn=${long}\n1 100 1 2 3\nfn=ns::Table<int>::operator<(int)\n1 50\n`,
  );
  const page = await open(view(file));
  await page.getByLabel("Second event").selectOption("CEst");
  const [first] = await rowsIn(page, "Functions");
  assert.deepEqual([first.name, first.self, first.self2], ["ns::Table<…>::insert<…>(…)", 100, 160]);
  assert.equal(await grid(page, "Functions").locator(".function-name").first().getAttribute("title"), long);
  await page.getByLabel("Group functions").selectOption("class");
  assert.deepEqual(await grid(page, "Functions").locator("strong").allTextContents(), [
    "ns::Table<…>",
    "ns::Table<int>",
  ]);
});

test("the comparison ranks as tacho diff does, with clones summed", async () => {
  const older = write("old.folded", "main;same 7\nmain;gone 30\nmain;grown 10\nmain;split 100\n");
  const newer = write(
    "new.folded",
    "main;same 7\nmain;fresh 20\nmain;grown 55\nmain;split 40\nmain;split;split.part.0 50\n",
  );
  const page = await open(view("--base", older, newer));
  await grid(page, "Changes").waitFor();
  const figures = async () => (await rowsIn(page, "Changes")).map(({ name, change }) => [name, change]);
  assert.deepEqual(await figures(), [
    ["grown", 45],
    ["gonevanished", -30],
    ["freshnew", 20],
    ["split", -10],
  ]);
  await page.getByRole("button", { name: "Inclusive" }).click();
  const { rows } = JSON.parse(tacho("diff", "--json", "--inclusive", older, newer));
  assert.deepEqual(
    (await figures()).map(([, change]) => change),
    rows.map((row) => row.inclusive_change).filter(Boolean),
  );
  await page.getByRole("button", { name: "Flame graph" }).click();
  await page.locator(".comparison canvas").first().waitFor();
});

test("changes within noise are those of tacho diff", async () => {
  const shorter = collect("record", program, 2700000);
  const page = await open(view("--base", shorter, recorded));
  const { rows } = JSON.parse(tacho("diff", "--json", shorter, recorded));
  await page.getByRole("button", { name: "Hide noise" }).click();
  assert.deepEqual(
    (await rowsIn(page, "Changes")).map(({ change }) => change),
    rows
      .filter(({ noise }) => !noise)
      .map((row) => row.self_change)
      .filter(Boolean),
  );
});

test("a damaged page says so", async () => {
  const page = await open(write("damaged.html", readFileSync(countedPage, "utf8").replace('id="piece-main"', "")));
  assert.match(await page.getByRole("alert").textContent(), /cannot be shown.*tacho view/);
});

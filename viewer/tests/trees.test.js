// The flame graph, the treemaps and the call tree.
import assert from "node:assert/strict";
import { test } from "node:test";
import { collect, compile, open, report, view, write } from "./harness.js";

const FOLDED = `main;solve;multiply 400
main;solve;multiply;exp 100
main;solve 100
main;setup;exp 200
main;setup;<b>read</b> 150
main 50
`;
const FLAME_ROW = 20;

const folded = write("new.folded", FOLDED);
const foldedPage = view(folded);
const counted = collect("count", compile("examples/solver.f90"), "20", "5");
const countedPage = view(counted);

const pane = (page) => page.locator(".open-pane");
const button = (page, name) => pane(page).getByRole("button", { name, exact: true });

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** The name and cost of the box that the keyboard is on. */
async function status(page) {
  const line = page.locator(".chart-status");
  return [await line.locator("strong").textContent(), Number(await line.getAttribute("data-cost"))];
}

async function flamePoint(page, share, depth) {
  const { x, y, width } = await pane(page).locator("canvas").boundingBox();
  return [x + share * width, y + (depth + 0.5) * FLAME_ROW];
}

async function flameTooltip(page, share, depth) {
  await page.mouse.move(...(await flamePoint(page, share, depth)));
  return page.getByRole("tooltip").textContent();
}

/** Red, green and blue, near the top of a box and so clear of its text. */
function flameColour(page, share, depth) {
  const read = (canvas, [across, y]) => [...canvas.getContext("2d").getImageData(across * canvas.width, y, 1, 1).data];
  return pane(page)
    .locator("canvas")
    .evaluate(read, [share, depth * FLAME_ROW + 3]);
}

/** Depth, name and costs of each row in view. */
async function treeRows(page) {
  const rows = page.getByRole("grid", { name: "Call tree" }).getByRole("row");
  await rows.first().waitFor();
  return rows.evaluateAll((all) =>
    all.map((row) => [
      Number(row.querySelector("[data-depth]").dataset.depth),
      row.querySelector(".function-name").title.split("\n")[0],
      ...Array.from(row.querySelectorAll("[data-cost]"), (cell) => Number(cell.dataset.cost)),
    ]),
  );
}

async function expandAll(page) {
  const closed = pane(page).getByRole("button", { name: "Expand" });
  await treeRows(page);
  while (await closed.count()) await closed.first().click();
}

test("a flame graph's boxes are as wide as their cost, and zoom", async () => {
  const page = await open(foldedPage, "pane=flame");
  assert.match(await flameTooltip(page, 0.59, 2), /^solve600 samples, 60\.0% of 1,000.*Self: 100 /);
  assert.match(await flameTooltip(page, 0.61, 2), /^setup350 /);
  assert.match(await flameTooltip(page, 0.9, 3), /^<b>read<\/b>150 /);
  assert.equal(await pane(page).getByRole("note").count(), 0);

  await page.mouse.dblclick(...(await flamePoint(page, 0.7, 2)));
  assert.match(await page.locator(".selection").textContent(), /setup/);
  assert.match(await flameTooltip(page, 0.56, 3), /^exp200 /);
  assert.match(await flameTooltip(page, 0.58, 3), /^<b>read/);
  await page.reload();
  assert.match(await flameTooltip(page, 0.1, 3), /^exp200 /);
  await button(page, "Reset zoom").click();
  assert.match(await flameTooltip(page, 0.1, 3), /^multiply500 /);
});

test("keys walk a flame graph, plain and inverted", async () => {
  const page = await open(foldedPage, "pane=flame");
  await page.getByRole("application").focus();
  await press(page, "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown");
  assert.deepEqual(await status(page), ["exp", 200]);
  await button(page, "Inverted").click();
  await page.getByRole("application").focus();
  await press(page, "ArrowDown", "ArrowRight");
  assert.deepEqual(await status(page), ["exp", report(folded).rows.find(({ name }) => name === "exp").self.samples]);
  await press(page, "ArrowDown", "ArrowRight");
  assert.deepEqual(await status(page), ["multiply", 100]);
});

test("a search counts each stack once, and colours what it matches", async () => {
  const page = await open(foldedPage, "pane=flame");
  await page.getByLabel("Highlight functions").fill("MULT|exp");
  assert.equal(await page.locator(".flame-matched").textContent(), "70.0% in 2 functions");
  assert.equal(report("--focus", "multiply", "--focus", "exp", folded).totals.samples, 700);
  const multiply = await flameColour(page, 0.3, 3);
  assert.deepEqual(await flameColour(page, 0.7, 3), multiply);
  assert.notDeepEqual(await flameColour(page, 0.9, 3), multiply);
});

test("a differential flame graph compares each path", async () => {
  const old = write("old.folded", "main;setup;exp 400\nmain;solve;multiply 100\nmain;solve;multiply;exp 100\n");
  const page = await open(view("--base", old, folded), "pane=compare&compare=flame");
  assert.match(await flameTooltip(page, 0.3, 3), /Old 200, new 500: \+300 \(\+150\.0%\)/);
  assert.match(await flameTooltip(page, 0.05, 4), /Old 100, new 100: .*same/);
  assert.match(await flameTooltip(page, 0.7, 3), /Old 400, new 200: −200 \(−50\.0%\)/);
  assert.match(await flameTooltip(page, 0.9, 3), /Old 0, new 150: \+150 \(new\)/);
  const [worse, better] = [await flameColour(page, 0.3, 3), await flameColour(page, 0.7, 3)];
  assert.ok(worse[0] > worse[2] + 50 && better[2] > better[0] + 50, `${worse} and ${better}`);
});

test("treemaps divide the selected function among its callees and callers", async () => {
  const page = await open(foldedPage, "pane=treemap");
  await page.getByRole("application", { name: "Map of callees" }).focus();
  await press(page, "ArrowDown");
  assert.deepEqual(await status(page), ["exp", 100]);
  await press(page, "Enter");
  const callers = page.getByRole("application", { name: "Map of callers" });
  await callers.focus();
  await press(page, "ArrowDown");
  assert.deepEqual(await status(page), ["setup", 200]);
  await press(page, "ArrowRight");
  assert.deepEqual(await status(page), ["multiply", 100]);
  const { width, height } = await callers.boundingBox();
  await callers.click({ position: { x: width / 2, y: height / 2 } });
  assert.match(await page.locator(".selection").textContent(), /main/);
});

test("the call tree opens along the hottest path, and equals the report", async () => {
  const page = await open(foldedPage, "pane=tree");
  assert.deepEqual(
    (await treeRows(page)).map(([, name]) => name),
    ["main", "solve", "multiply", "exp", "setup"],
  );
  await page.getByRole("grid", { name: "Call tree" }).focus();
  await press(page, "End", "ArrowRight", "ArrowRight");
  assert.match(await page.locator(".selection").textContent(), /exp/);
  assert.deepEqual(
    await treeRows(page),
    report("--view", "tree", folded).rows.map((row) => [row.depth, row.name, row.inclusive.samples, row.self.samples]),
  );
  await button(page, "Bottom-up").click();
  await expandAll(page);
  assert.deepEqual(
    (await treeRows(page)).sort(),
    report("--view", "tree", "--bottom-up", folded)
      .rows.map((row) => [row.depth, row.name, row.inclusive.samples])
      .sort(),
  );
});

test("trees from counted calls say that they are estimates, and agree with the report", async () => {
  const page = await open(countedPage, "pane=tree");
  const expected = report("--view", "tree", counted);
  const large = (await treeRows(page)).filter(([, , inclusive]) => inclusive > expected.totals.Ir / 100);
  assert.ok(large.length > 4);
  for (const [depth, name, inclusive, self] of large) {
    const isNear = (cost, { Ir }) => Math.abs(cost - Ir) <= 2 + Ir / 1000;
    const isSame = (row) =>
      row.depth === depth && row.name === name && isNear(inclusive, row.inclusive) && isNear(self, row.self);
    assert.ok(expected.rows.some(isSame), `${name} at depth ${depth}: ${inclusive}, ${self}`);
  }
  for (const name of ["Tree", "Treemap", "Flame"]) {
    await page.getByRole("tab", { name, exact: true }).click();
    assert.match(await pane(page).getByRole("note").textContent(), /^Estimate.*tacho record/);
  }
  await page.getByRole("tab", { name: "Timeline" }).click();
  assert.match(await pane(page).getByRole("note").textContent(), /no times.*tacho record/);
});

test("the end of a 10,000-deep stack can be reached", async () => {
  const frames = Array.from({ length: 10_000 }, (_, level) => `level${level}`);
  const page = await open(view(write("deep.folded", `${frames.join(";")} 7\nlevel0 1\n`)), "pane=flame");
  await page.getByRole("application").focus();
  await press(page, "End");
  assert.deepEqual(await status(page), ["level9999", 7]);
  await page.getByRole("tab", { name: "Tree", exact: true }).click();
  await pane(page).getByText("level9999").waitFor();
  assert.deepEqual((await treeRows(page)).at(-1), [9999, "level9999", 7, 7]);
  await page.getByRole("tab", { name: "Treemap" }).click();
  await page.getByRole("application", { name: "Map of callers" }).focus();
  await press(page, "ArrowDown");
  assert.deepEqual(await status(page), ["level9998", 7]);
});

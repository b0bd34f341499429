// Source, machine code and the call graph, on a program whose counts are known by construction.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { collect, compile, folder, open, report, run, TACHO, view, write } from "./harness.js";

write("twice.h", "static inline __attribute__((always_inline)) void twice(void) {\n    sink *= 2;\n}\n");
const TEXT = `volatile long sink;
#include "twice.h"
__attribute__((noinline)) void leaf(int rounds) {
    for (int i = 0; i < rounds; i++)
        sink += i * sink; /* </script><b id=markup> */
    if (sink == 12345)
        sink = 1;
}
__attribute__((noinline)) void descend(int depth) {
    if (depth)
        descend(depth - 1);
    leaf(1);
}
int main(void) {
    for (int i = 0; i < 300; i++) {
        leaf(1000);
        twice();
    }
    descend(4);
    return 0;
}
${"\n".repeat(40)}/* far from any cost */
`;
const source = write("known.c", TEXT);
const program = compile(source);
const profile = collect("count", program);
const path = view(profile);
const flat = report(profile).rows;
const costs = (name) => flat.find((row) => row.name === name);

/** The cells of the rows that are drawn. */
async function rowsOf(page, text) {
  await page.locator(".code-list .list-row", { hasText: text }).first().waitFor();
  return page.$$eval(".code-list .list-row", (rows) =>
    rows.map((row) => ({
      kind: /code-(\w+)-row/.exec(row.className)[1],
      place: row.querySelector(".code-place").textContent,
      cost: Number(row.querySelector("[data-cost]")?.dataset.cost ?? 0),
      runs: row.querySelector(".code-runs")?.textContent,
      text: row.querySelector(".code-text, .code-call")?.textContent,
      isCurrent: row.ariaSelected === "true",
    })),
  );
}

async function choose(page, name) {
  await page.locator(".list-row", { hasText: name }).first().click();
}

function messagesOf(...words) {
  return run("sh", "-c", '"$@" 2>&1', "sh", TACHO, ...words);
}

function piecesOf(page) {
  const pieces = readFileSync(page, "utf8").matchAll(/id="piece-((?:source|listings)-\d+)"[^>]*>([^<]*)</g);
  return Array.from(pieces, ([, , text]) => gunzipSync(Buffer.from(text, "base64")).toString()).join("");
}

test("lines have the report's costs, their counts and colours, and the hottest is current", async () => {
  const page = await open(path, "pane=source");
  const rows = await rowsOf(page, "rounds");
  const expected = report("--view", "lines", profile).rows.filter(({ name }) => name === "leaf");
  assert.deepEqual(
    Object.fromEntries(rows.filter(({ cost }) => cost).map(({ place, cost }) => [place, cost])),
    Object.fromEntries(expected.map(({ line, self }) => [line, self.Ir])),
  );
  const hottest = rows.find(({ isCurrent }) => isCurrent);
  assert.deepEqual([hottest.place, hottest.runs, hottest.text], ["5", "300,005", TEXT.split("\n")[4]]);
  assert.equal(rows.find(({ place }) => place === "7").runs, "never");
  assert.equal(await page.locator("#markup").count(), 0);
  assert.equal(await page.locator(".syntax-keyword", { hasText: "for" }).count(), 1);
});

test("call rows lead to callees and into inlined code", async () => {
  const page = await open(path, "pane=source");
  await choose(page, /\dmain$/);
  const calls = (await rowsOf(page, "twice")).filter(({ kind }) => kind === "call");
  const site = report("--view", "graph", profile).rows.find((row) => row.caller === "main" && row.callee === "leaf");
  assert.equal(calls.find(({ text }) => /300 calls to\s*leaf/.test(text)).cost, site.inclusive.Ir);
  const inlined = report("--inlines", profile).rows.find(({ name }) => name.startsWith("twice"));
  assert.equal(calls.find(({ text }) => /inlined\s*twice/.test(text)).cost, inlined.inclusive.Ir);

  await page.locator(".code-call a", { hasText: "twice" }).click();
  const body = (await rowsOf(page, "sink *= 2")).find(({ isCurrent }) => isCurrent);
  assert.deepEqual([body.place, body.runs, body.cost], ["2", "300", inlined.self.Ir]);
  await page.goBack();
  await rowsOf(page, "leaf(1000)");
  await page.locator(".code-list").press("ArrowDown");
  await page.keyboard.press("Enter");
  await rowsOf(page, "i * sink");
  assert.ok(await page.locator(".code-list").evaluate((list) => list === list.ownerDocument.activeElement));
});

test("machine code has objdump's addresses, adds up to the function, and follows its jumps", async () => {
  const page = await open(path, "pane=code", { viewport: { width: 1280, height: 1000 } });
  const rows = await rowsOf(page, "imul");
  const instructions = rows.filter(({ kind }) => kind === "instruction");
  const dump = run("objdump", "--disassemble=leaf", "--no-show-raw-insn", program);
  assert.deepEqual(
    instructions.map(({ place }) => place),
    Array.from(dump.matchAll(/^ +([0-9a-f]+):\t/gm), ([, address]) => address),
  );
  assert.equal(
    instructions.reduce((sum, { cost }) => sum + cost, 0),
    costs("leaf").self.Ir,
  );
  assert.equal(instructions.find(({ text }) => text.startsWith("imul")).runs, "300,005");
  assert.ok(rows.some(({ kind, text }) => kind === "source" && /known\.c:5 +sink \+= i/.test(text)));
  assert.ok((await page.locator(".code-jumps .backward").count()) > 2);
  const jump = page.locator(".code-text a").first();
  const target = await jump.textContent();
  await jump.click();
  assert.equal(`0x${(await rowsOf(page, "imul")).find(({ isCurrent }) => isCurrent).place}`, target);
});

test("an inlined function's machine code is marked within its host", async () => {
  const page = await open(path, "pane=code&inlines=true", { viewport: { width: 1280, height: 1000 } });
  await page.getByPlaceholder("Find a function").fill("twice");
  await choose(page, "twice");
  await page.locator(".marked").first().waitFor();
  const marked = await page.$$eval(".marked [data-cost]", (cells) => cells.map((cell) => +cell.dataset.cost));
  const inlined = report("--inlines", profile).rows.find(({ name }) => name.startsWith("twice"));
  assert.equal(
    marked.reduce((sum, cost) => sum + cost),
    inlined.self.Ir,
  );
  assert.match(await page.locator(".code-choice").textContent(), /^main/);
});

test("line costs follow the event and filters, and a missing source says where it was looked for", async () => {
  const text = [1, 2]
    .map((part) => `part: ${part}\nevents: Ir Dr\nfl=/nowhere/gone.c\nfn=work\n3 10 ${part}\n4 5 7\n`)
    .join("");
  const page = await open(view(write("two.callgrind", text)), "pane=source&event=Dr&part=2");
  const rows = await rowsOf(page, "4");
  assert.deepEqual(
    rows.map(({ place, cost, isCurrent }) => [place, cost, isCurrent]),
    [
      ["3", 2, false],
      ["4", 7, true],
    ],
  );
  assert.match(await page.locator(".open-pane .notice").textContent(), /\/nowhere\/gone\.c.*--source-dir/);
  await page.getByRole("tab", { name: "Machine code" }).click();
  await page.getByText("--dump-instr=yes").waitFor();
});

test("the graph has the report's costs and counts, obeys its limits, moves, and saves", async () => {
  const page = await open(path, "pane=graph&absolute=true&least=0");
  const names = () => page.locator(".graph-node .name").allTextContents();
  const node = (name) => page.locator(".graph-node", { has: page.getByText(name, { exact: true }) });
  const figures = [costs("main").inclusive.Ir, costs("main").self.Ir].map((cost) => cost.toLocaleString("en-US"));
  assert.equal(await node("main").locator(".figures").textContent(), figures.join(" · self "));
  const label = async (caller, callee) => {
    const [from, to] = await Promise.all([caller, callee].map((name) => node(name).getAttribute("data-function")));
    return page.locator(`[data-caller="${from}"][data-callee="${to}"] text`).textContent();
  };
  assert.deepEqual(
    [await label("main", "leaf"), await label("descend", "leaf"), await label("descend", "descend")],
    ["300×", "5×", "4×"],
  );

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save SVG").click()]);
  await download.saveAs(join(folder, "graph.svg"));
  const drawn = await names();

  await page.getByLabel("At least").selectOption("5");
  await page.getByLabel("Callers", { exact: true }).selectOption("1");
  assert.deepEqual(await names(), ["leaf", "main"]);

  const before = await node("main").boundingBox();
  await page.mouse.move(before.x + 20, before.y + 20);
  await page.mouse.down();
  await page.mouse.move(before.x + 50, before.y + 100, { steps: 3 });
  await page.mouse.up();
  assert.ok(Math.abs((await node("main").boundingBox()).y - before.y - 80) < 2);
  assert.deepEqual(await names(), ["leaf", "main"]);
  await page.keyboard.press("+");
  assert.ok((await node("main").boundingBox()).width > before.width * 1.2);
  await node("main").click();
  assert.equal(await page.locator(".graph-node.chosen .name").textContent(), "main");

  await page.goto(pathToFileURL(join(folder, "graph.svg")).href);
  const saved = await page.locator("text").allTextContents();
  assert.deepEqual(
    drawn.filter((name) => !saved.includes(name)),
    [],
  );
  assert.equal(await page.locator("path").first().getAttribute("fill"), "none");
});

test("a page holds only text near costs, names its files, and has none with --no-source", async () => {
  assert.match(piecesOf(path), /sink \+= i/);
  assert.doesNotMatch(piecesOf(path), /far from any cost/);
  const bare = view("--no-source", profile);
  assert.equal(piecesOf(bare), "");
  await (await open(bare, "pane=code")).getByText("--no-source").waitFor();

  const moved = join(folder, "moved");
  mkdirSync(moved);
  renameSync(source, join(moved, "known.c"));
  assert.doesNotMatch(piecesOf(view(profile)), /sink \+= i/);
  const said = messagesOf("view", "-o", "moved.html", "--source-dir", moved, profile);
  assert.ok(said.includes(`source from ${moved}/known.c`) && said.includes(`machine code from ${program}`), said);
  assert.match(piecesOf(join(folder, "moved.html")), /sink \+= i/);
});

test("past the limit of instructions, a cheap function names the command that shows it", async () => {
  const text = `volatile int sink;
__attribute__((noinline)) void cheap(void) { sink++; }
int main(void) { cheap(); __asm__(".rept 900000; clc; .endr"); return 0; }`;
  const large = collect("count", compile(write("large.c", text), "-g0"));
  assert.match(messagesOf("view", "-o", "large.html", large), /past the limit of 900000 instructions/);
  const page = await open(join(folder, "large.html"), "pane=calls");
  await page.getByPlaceholder("Find a function").fill("cheap");
  await choose(page, "cheap");
  await page.getByRole("tab", { name: "Machine code" }).click();
  const [, ...words] = (await page.locator(".notice.empty code").textContent()).split(" ");
  assert.match(messagesOf(...words, large), /^== cheap in [^]*\bret\b/m);
});

/** The text and the classes of each coloured word in the source pane. */
async function coloursOf(name, text) {
  const lines = text.split("\n").map((_line, index) => `${index + 1} 5\n`);
  const imported = write(`${name}.callgrind`, `events: Ir\nfl=${write(name, text)}\nfn=churn\n${lines.join("")}`);
  const page = await open(view(imported), "pane=source");
  await rowsOf(page, "churn");
  const words = page.locator('.code-text [class^="syntax-"]');
  return new Map(await words.evaluateAll((all) => all.map((word) => [word.textContent, word.className])));
}

test("Rust and Go are coloured, and a glob in a string ends no comment", async () => {
  const rust = await coloursOf("churn.rs", `fn churn<'a>(name: &'a str) { // why\n    println!("*/x {}", 7u8);\n}`);
  const go = await coloursOf("churn.go", "func churn() {\n\tdefer glob(`src/*/x`, nil)\n}");
  for (const [colours, kinds] of [
    [rust, { fn: "keyword", "'a": "symbol", "println!": "function", '"*/x {}"': "string", "// why": "comment" }],
    [go, { func: "keyword", defer: "keyword", "`src/*/x`": "string", nil: "boolean" }],
  ])
    for (const [word, kind] of Object.entries(kinds)) assert.match(colours.get(word) ?? "", new RegExp(kind), word);
});

test("lines that begin inside a comment are coloured as one", async () => {
  const colours = await coloursOf("inside.c", "if it is long */\nint churn;");
  assert.deepEqual([colours.get("if it is long */"), colours.get("int")], ["syntax-comment", "syntax-keyword"]);
});

test("a wide graph opens whole, and the wheel zooms about the pointer", async () => {
  const stack = Array.from({ length: 9 }, (_, level) => `a_rather_long_name_${level}`).join(";");
  const page = await open(view(write("wide.folded", `${stack} 5\n`)), "pane=graph&up=all");
  const last = page.locator(".graph-node.chosen .frame");
  const before = await last.boundingBox();
  const room = await page.locator(".graph-surface").boundingBox();
  const whole = await page.locator(".graph-drawing").boundingBox();
  assert.equal(await page.locator(".graph-node").count(), 9);
  assert.ok(whole.x >= room.x && whole.x + whole.width <= room.x + room.width);

  const middle = ({ x, width }) => x + width / 2;
  await page.mouse.move(middle(before), before.y);
  await page.mouse.wheel(0, -300);
  await page.waitForFunction(
    ([frame, width]) => frame.getBoundingClientRect().width > width * 1.5,
    [await last.elementHandle(), before.width],
  );
  assert.ok(Math.abs(middle(await last.boundingBox()) - middle(before)) < 2);
});

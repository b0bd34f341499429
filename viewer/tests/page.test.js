// The page itself: its pieces, its policy, and profiles that try to break it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";
import { open, problems, view, write } from "./harness.js";

const functionRows = (page) => page.getByRole("grid", { name: "Functions" }).getByRole("row");

async function visitPanes(page, check) {
  const tabs = await page.locator(".tabs").getByRole("tab").all();
  assert.ok(tabs.length >= 9);
  for (const tab of tabs) {
    await tab.click();
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    await check();
  }
}

test("names, paths, events and source text stay text in every pane", async () => {
  const markup = `</script><!--<script><b id=markup>"'&amp;</b><img src=x onerror=alert(1)>`;
  const source = write("<b id=markup>.c", `${markup}\n${markup}\n`);
  const lines = ["events: <b/id=markup>", `cmd: ${markup}`, `ob=${markup}`, `fl=${source}`, "fn=main", "1 5"];
  lines.push(`cfn=${markup}`, "calls=1 2", "1 70", `fn=${markup}`, "2 70");
  const profile = write("<b id=markup>&amp;", `${lines.join("\n")}\n`);
  const page = await open(view("--base", profile, profile));
  await functionRows(page).filter({ hasText: markup }).first().click();
  assert.match(await page.title(), /<b id=markup>&amp;/);
  await visitPanes(page, async () => assert.equal(await page.locator("#markup, img[src=x]").count(), 0));
});

test("the policy lets nothing be fetched and no other script run", async (context) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}/`;

  const path = view(write("plain.folded", "main 1\n"));
  const script = `<script>window.ran = true</script><img src="${url}"><link rel="stylesheet" href="${url}">`;
  const page = await open(write("changed.html", readFileSync(path, "utf8").replace("</body>", `${script}</body>`)));
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await assert.rejects(page.evaluate((address) => fetch(address, { mode: "no-cors" }), url));
  await page.close();
  assert.equal(requests, 0);
  assert.match(problems.splice(0).join(), /Content Security Policy/);
});

test("costs of every width arrive whole", async () => {
  const costs = { A: 255, B: 65_535, C: 2 ** 32 - 1, D: 2 ** 53 - 1 };
  const text = `events: ${Object.keys(costs).join(" ")}\nfn=main\n1 ${Object.values(costs).join(" ")}\n`;
  const page = await open(view(write("wide.callgrind", text)));
  for (const [event, cost] of Object.entries(costs)) {
    await page.evaluate((fragment) => (location.hash = fragment), `absolute=true&event=${event}`);
    await functionRows(page)
      .filter({ hasText: cost.toLocaleString("en-US") })
      .waitFor();
  }
});

test("a stack 10,000 deep breaks no pane", async () => {
  const frames = Array.from({ length: 10_000 }, (_, level) => `level${level}`);
  const profile = write("deep.folded", `${frames.join(";")} 9\n${frames.map(() => "again").join(";")} 1\n`);
  const page = await open(view("--base", profile, profile), "function=5000");
  await visitPanes(page, async () => assert.equal(await page.getByText("This pane failed").count(), 0));
});

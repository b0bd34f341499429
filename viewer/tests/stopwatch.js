// Times a page for bench/viewing.py, and prints milliseconds as JSON. Usage: node stopwatch.js PAGE.html
import { pathToFileURL } from "node:url";
import { launch } from "./chromium.js";

const ROWS = '[aria-label="Functions"] [role="row"]';
/** Each pane's options, and the first thread that it can filter to. */
const CONTROLS = [
  ".open-pane .segmented button",
  ".card:has-text('click to filter') button >> nth=0",
  "[data-thread] button >> nth=0",
];
const CLICKS = 5;

/**
 * Runs in the page, before its own script. Work may go on for several frames, so it ends with the last frame that
 * changed the document or was late, once the page has been quiet for a while.
 */
function installClock(rows) {
  const [QUIET, LATE] = [250, 34];
  const frameEnd = () =>
    new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
  let changed = false;
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => (changed = true)).observe(document, everything);

  async function settled() {
    let end = await frameEnd();
    for (let now = end; now - end < QUIET || !document.querySelector(rows);) {
      changed = false;
      const before = now;
      now = await frameEnd();
      if (changed || now - before > LATE) end = now;
    }
    return end;
  }

  window.usable = settled();
  window.timeClick = async (element) => {
    const start = performance.now();
    element.click();
    return (await settled()) - start;
  };
}

function timeClick(locator) {
  return locator.evaluate((element) => window.timeClick(element));
}

function fail(error) {
  console.error(error);
  process.exit(1);
}

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
page.on("pageerror", fail).on("crash", () => fail("the page crashed"));
await page.addInitScript(installClock, ROWS);
await page.goto(pathToFileURL(process.argv[2]).href);
await page.waitForSelector(ROWS);
const times = { usable: await page.evaluate(() => window.usable), open: {}, select: {}, control: {} };
let row = 0;
for (const tab of await page.locator(".tabs").getByRole("tab").all()) {
  const name = await tab.textContent();
  times.open[name] = await timeClick(tab);
  const clicks = [];
  while (clicks.length < CLICKS) {
    row = (row + 1) % Math.min(await page.locator(ROWS).count(), 20);
    clicks.push(await timeClick(page.locator(ROWS).nth(row)));
  }
  times.select[name] = clicks.sort((left, right) => left - right)[CLICKS >> 1];
}
await timeClick(page.locator(ROWS).first());
for (const tab of await page.locator(".tabs").getByRole("tab").all()) {
  await timeClick(tab);
  for (const selector of CONTROLS)
    for (const control of await page.locator(selector).all()) {
      const name = `${await tab.textContent()}, ${(await control.innerText()).split("\n")[0]}`;
      if (await control.isEnabled()) times.control[name] = await timeClick(control);
      // A filter that stayed would make later clicks cheaper.
      if (page.url().includes("thread=")) times.control[`${name} off`] = await timeClick(control);
    }
}
await browser.close();
console.log(JSON.stringify(times));

// The ranks pane, against the ranks view, on runs that are given their rank as a launcher gives it.
import assert from "node:assert/strict";
import { mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile, folder, open, report, ROOT, rowsIn, run, TACHO, view, write } from "./harness.js";

const SOURCE = "tests/programs/ranked.c";
const SPIN = join(ROOT, "tests/programs/exact.S");
const library = join(folder, "libmpi.so");
renameSync(compile(SOURCE, SPIN, "-DLIBRARY", "-shared", "-fPIC", "-Wl,-Bsymbolic,-soname,libmpi.so"), library);
const program = compile(SOURCE, SPIN, library, `-Wl,-z,now,-rpath,${folder}`);

/** Returns the folder of the ranks' files. */
function collectRanks(verb, size, ranks) {
  mkdirSync(join(folder, verb));
  for (const rank of ranks)
    run("env", `PMI_RANK=${rank}`, `PMI_SIZE=${size}`, TACHO, verb, "-q", "-o", `${verb}/run.tacho`, program);
  return verb;
}

const jobs = { count: collectRanks("count", 3, [0, 1, 2]), record: collectRanks("record", 10, [0, 4, 9]) };
const pages = { count: view(jobs.count), record: view(jobs.record) };
const FUNCTIONS = "Functions over ranks";
const rowOf = (page, list, name) =>
  page
    .getByRole("grid", { name: list, exact: true })
    .getByRole("row")
    .filter({ has: page.getByText(name, { exact: true }) });
const waitForSelection = (page, name) => page.locator(".selection h2").getByText(name).waitFor();

for (const verb of ["count", "record"])
  test(`both tables equal the ranks view of a ${verb}`, async () => {
    const page = await open(pages[verb], "pane=ranks");
    const { rows, mpi_calls } = report("--view", "ranks", jobs[verb]);
    await rowOf(page, FUNCTIONS, "spin").first().waitFor();
    for (const [list, expected] of [
      [FUNCTIONS, rows],
      ["MPI calls", mpi_calls],
    ])
      assert.deepEqual(
        (await rowsIn(page, list))
          .slice(0, 4)
          .map((row) => [row.min, row.mean.toFixed(2), row.max, Number(row.slowest)]),
        expected.slice(0, 4).map((row) => [row.min, row.mean.toFixed(2), row.max, row.max_rank]),
      );
    assert.equal(await page.getByText("in no figure: 1-3, 5-8").count(), Number(verb === "record"));
  });

test("a call selects its function, whose bars give each rank's cost and filter to it", async () => {
  const page = await open(pages.count, "pane=ranks");
  await rowOf(page, "MPI calls", "MPI_Barrier").click();
  await waitForSelection(page, "PMPI_Barrier");
  const { inclusive } = report("--rank", 1, jobs.count).rows.find(({ name }) => name === "PMPI_Barrier");
  const secondBar = { position: { x: 140, y: 80 } };
  await page.locator(".rank-bars").hover(secondBar);
  await page
    .getByRole("tooltip")
    .getByText(`${inclusive.Ir.toLocaleString("en-US")} inclusive`)
    .waitFor();
  await page.locator(".rank-bars").click(secondBar);
  await page.waitForURL(/rank=1/);
  await page.locator(".rank-bars").click(secondBar);
  await page.waitForURL((url) => !url.hash.includes("rank="));
});

test("a slowest rank sets the filter, and gains a column beside the whole job's figures", async () => {
  const page = await open(pages.count, "pane=ranks");
  const first = rowOf(page, FUNCTIONS, "spin").first();
  await first.waitFor();
  const [before] = await rowsIn(page, FUNCTIONS);
  await first.getByRole("button").click();
  await page.getByRole("grid", { name: FUNCTIONS }).getByText("Rank 2").waitFor();
  assert.equal(await page.getByLabel("Filter by rank").inputValue(), "2");
  assert.deepEqual((await rowsIn(page, FUNCTIONS))[0], { ...before, chosen: before.max });
});

test("without ranks the pane says how to collect them, and every tab fits on one line", async () => {
  const page = await open(view(write("plain.folded", "main 1\n")), "pane=ranks");
  await page.getByText("mpirun -n N tacho record").waitFor();
  const tops = await page.getByRole("tab").evaluateAll((tabs) => tabs.map((tab) => tab.offsetTop));
  assert.equal(new Set(tops).size, 1);
});

// Writes viewer.js, with the licences of the libraries in it, viewer.css, and the licences alone.
// Usage: node bundle.js FOLDER
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { buildSync } from "esbuild";

function notice(folder) {
  const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  // A browser drops carriage returns before it checks the script's hash.
  const text = readFileSync(join(folder, licence), "utf8").replaceAll("\r", "");
  return `${name} ${version}\n\n${text.trim()}\n`;
}

function libraries() {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  return Object.keys(packages).filter((folder) => folder && !packages[folder].dev && !folder.includes("esbuild"));
}

const notices = libraries().map(notice);
writeFileSync(join(process.argv[2], "viewer-libraries.txt"), notices.join(`\n${"-".repeat(79)}\n`));

const { outputFiles } = buildSync({
  entryPoints: ["src/main.tsx"],
  outfile: join(process.argv[2], "viewer.js"),
  footer: { js: notices.map((text) => `/*! ${text.replaceAll("*/", "* /")}*/\n`).join("") },
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2022",
  legalComments: "none",
  write: false,
});

for (const { path, text } of outputFiles) {
  if (/<\/?script[\s/>]|<\/style/i.test(text)) throw new Error(`${path} holds a tag that would break the page`);
  writeFileSync(path, text);
}

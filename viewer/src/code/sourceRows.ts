// One function's source files, and the rows that show one of them.
import type { Measure } from "../model/measure";
import { type JumpCount, jumpCounts } from "./jumpCounts";
import { type SourceFile, textOfLine } from "./pieces";
import { type Call, gatherCosts, inlineChain, Place } from "./places";
import { colourLines, type Word } from "./syntax";

const CONTEXT = 4;
/** Fewer lines than this between two costs are all shown. */
const LEAST_GAP = 24;

export interface FileCosts {
  path: string;
  self: number;
  lines: Map<number, Place>;
  /** By line. */
  jumps: Map<number, JumpCount[]>;
}

export interface FunctionSource {
  /** The function's own first, and then those of inlined code, by cost. */
  files: FileCosts[];
  selfWithoutLines: number;
}

export function sourceOf(measures: Measure[], functionId: number): FunctionSource {
  const { functions, inline_frames: frames, locations, strings } = measures[0].profile;
  const files = new Map<number, FileCosts>();
  const nowhere = new Place();
  const placeAt = (file: number, line: number): Place => {
    if (!file || !line) return nowhere;
    const costs = files.get(file) ?? {
      path: strings[file],
      self: 0,
      lines: new Map<number, Place>(),
      jumps: new Map<number, JumpCount[]>(),
    };
    const place = costs.lines.get(line) ?? new Place();
    files.set(file, costs);
    costs.lines.set(line, place);
    return place;
  };
  gatherCosts(
    measures,
    functionId,
    (location) => placeAt(locations.file[location], locations.line[location]),
    (location, cost, column) => {
      // A body that is inlined into itself passes one line several times.
      const calls = inlineChain(measures[0].profile, location).map((frame) =>
        placeAt(frames.call_file[frame], frames.call_line[frame]).callTo(frames.function[frame], true),
      );
      for (const call of new Set(calls))
        call.costs[column] = Math.min(call.costs[column] + cost, Math.abs(measures[column].inclusive[functionId]));
    },
  );
  for (const file of files.values()) for (const place of file.lines.values()) file.self += place.self[0];
  const lineOf = (location: number): string => `${locations.file[location]}:${locations.line[location]}`;
  for (const [site, counts] of jumpCounts(measures[0], functionId, lineOf)) {
    const [file, line] = site.split(":").map(Number);
    files.get(file)?.jumps.set(line, counts);
  }
  const own = files.get(functions.file[functionId]);
  return {
    files: [...files.values()].sort((left, right) => +(right === own) - +(left === own) || right.self - left.self),
    selfWithoutLines: nowhere.self[0],
  };
}

/** By line. An inlined function has no code of its own, so its copies are known by their addresses. */
export function executionsOf(source: SourceFile, measure: Measure, functionId: number): Map<number, number> {
  const { functions, locations, strings } = measure.profile;
  const isInlined = strings[functions.context[functionId]] === "inlined";
  const addresses = new Set(Array.from(measure.locationsOf(functionId), (location) => locations.address[location]));
  const executions = new Map(source.neverRan.map((line) => [line, 0]));
  for (const [line, host, address, count] of source.copies)
    if (isInlined ? addresses.has(address) : host === functionId)
      executions.set(line, (executions.get(line) ?? 0) + count);
  return executions;
}

export type SourceRow =
  | { kind: "line"; number: number; words: Word[]; place?: Place }
  | { kind: "call"; call: Call; indent: number }
  | { kind: "jump"; count: JumpCount; indent: number }
  | { kind: "gap"; lines: number };

/** Runs of consecutive lines to show: those with costs, and those near them whose text is there. */
function stretchesOf(file: FileCosts, source: SourceFile | null, declaredAt: number): number[][] {
  const anchors = [...file.lines.keys(), ...(declaredAt ? [declaredAt] : [])].sort((left, right) => left - right);
  const stretches: number[][] = [];
  let last = 0;
  anchors.forEach((anchor, index) => {
    const next = anchors[index + 1] ?? Infinity;
    const end = next - anchor < LEAST_GAP ? next : anchor + CONTEXT;
    for (let number = Math.max(last + 1, anchor - CONTEXT); number <= end; number++) {
      if (!file.lines.has(number) && textOfLine(source, number) === undefined) continue;
      if (!last || number > last + 1) stretches.push([]);
      stretches[stretches.length - 1].push((last = number));
    }
  });
  return stretches;
}

export function sourceRows(file: FileCosts, source: SourceFile | null, declaredAt: number): SourceRow[] {
  const rows: SourceRow[] = [];
  let last = 0;
  for (const numbers of stretchesOf(file, source, declaredAt)) {
    if (last && source) rows.push({ kind: "gap", lines: numbers[0] - last - 1 });
    const texts = numbers.map((number) => textOfLine(source, number) ?? "");
    const words = colourLines(file.path, texts);
    numbers.forEach((number, index) => {
      const place = file.lines.get(number);
      rows.push({ kind: "line", number, words: words[index], place });
      const indent = Math.max(0, texts[index].search(/\S/));
      for (const call of place?.sortedCalls() ?? []) rows.push({ kind: "call", call, indent });
      for (const count of file.jumps.get(number) ?? []) rows.push({ kind: "jump", count, indent });
      last = number;
    });
  }
  return rows;
}

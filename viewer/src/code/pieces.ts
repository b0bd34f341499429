// The source text and machine code that src/page/code_*.c put in the page. Function ids are those of "main".
import { useLayoutEffect, useState } from "preact/hooks";
import { loadJson } from "../page";

/** The piece "code", which a page made with --no-source lacks. */
export interface CodeIndex {
  /** A file with neither a piece nor a problem was past the limit. */
  files: { path: string; piece?: string; problem?: string }[];
  /** By function: the N of its piece "listings-N", -1 if it was past the limit, or null if it has no code. */
  listings: (number | null)[];
  mostLines: number;
  mostInstructions: number;
}

export interface SourceFile {
  foundAt: string;
  doubts: string[];
  excerpts: { first: number; lines: string[] }[];
  /** Each copy that the compiler made of a line, and how often it ran in the whole run. */
  copies: [line: number, functionId: number, address: number, executions: number][];
  neverRan: number[];
}

/** Instructions are known by their index. */
export interface Listing {
  /** Where an instruction does not follow on from the last. */
  starts: [index: number, address: number][];
  lengths: number[];
  texts: string[];
  /** In the whole run; only for exact profiles. */
  executions?: (number | null)[];
  /** Lane 1 is nearest the code, and 0 means that none was free. */
  jumps: [from: number, to: number, lane: number][];
  /** Where the source line changes. */
  places: [index: number, path: string, line: number][];
  doubts: string[];
}

export type Listings = Record<number, Listing | { problem: string }>;

export function loadCodeIndex(): Promise<CodeIndex | null> {
  return loadJson<CodeIndex>("code");
}

export async function loadSource(index: CodeIndex | null, path: string): Promise<SourceFile | null> {
  const piece = index?.files.find((file) => file.path === path)?.piece;
  return piece ? loadJson<SourceFile>(piece) : null;
}

export function textOfLine(source: SourceFile | null, number: number): string | undefined {
  const excerpt = source?.excerpts.findLast(({ first }) => first <= number);
  return excerpt?.lines[number - excerpt.first];
}

/** Undefined until what belongs to this key has come. */
export function useLoaded<Value>(key: string | number, load: () => Promise<Value>): Value | undefined {
  const [known, setKnown] = useState<{ key: string | number; value: Value }>();
  useLayoutEffect(() => {
    let isWanted = true;
    void load().then((value) => isWanted && setKnown({ key, value }));
    return () => void (isWanted = false);
  }, [key]);
  return known?.key === key ? known.value : undefined;
}

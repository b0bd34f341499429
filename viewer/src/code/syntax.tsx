// Syntax colours. Prism only finds the tokens: they become elements here, so text stays text.
import type { JSX } from "preact";
import Prism, { type Grammar, type TokenStream } from "prismjs";
import "prismjs/components/prism-c";
import "prismjs/components/prism-cpp";
import "prismjs/components/prism-fortran";
import "prismjs/components/prism-go";
import "prismjs/components/prism-rust";

Prism.manual = true;

export interface Word {
  text: string;
  kind: string;
}

const { c, cpp, fortran, go, rust } = Prism.languages;
const FIXED_FORM = { remark: { pattern: /^[c*].*/im, greedy: true, alias: "comment" }, ...fortran };
const RUST = { ...rust, macro: { pattern: /\b\w+!(?!=)/, alias: "function" } };

/** The C++ library's headers have no extension. */
const GRAMMARS: [RegExp, Grammar][] = [
  [/\.c$/, c],
  [/\.(c|cc|cpp|cxx|c\+\+|cu|h|hh|hpp|hxx|inl|ipp|tcc)$|\/c\+\+\//i, cpp],
  [/\.(f|for|ftn|f77)$/i, FIXED_FORM],
  [/\.f(90|95|03|08|18|pp)$/i, fortran],
  [/\.rs$/, RUST],
  [/\.go$/, go],
];

/** An end that is first shows that the lines began inside a comment. In the middle of a line it may be a glob's. */
const COMMENT_MARK = /\/\*|\*\/(?=\s*$)/m;

/** The words of each of some consecutive lines. */
export function colourLines(path: string, lines: string[]): Word[][] {
  const grammar = GRAMMARS.find(([pattern]) => pattern.test(path))?.[1];
  if (!grammar) return lines.map((text) => [{ text, kind: "" }]);
  const text = lines.join("\n");
  const startsInComment = grammar !== fortran && grammar !== FIXED_FORM && COMMENT_MARK.exec(text)?.[0] === "*/";
  const result: Word[][] = [[]];
  const add = (stream: TokenStream, kind: string): void => {
    if (Array.isArray(stream)) stream.forEach((token) => add(token, kind));
    else if (typeof stream !== "string") add(stream.content, [stream.type, stream.alias ?? []].flat().join(" "));
    else
      stream.split("\n").forEach((part, index) => {
        if (index) result.push([]);
        if (part) result[result.length - 1].push({ text: part, kind });
      });
  };
  add(Prism.tokenize(`${startsInComment ? "/*" : ""}\n${text}`, grammar), "");
  return result.slice(1);
}

export function Words({ words }: { words: Word[] }): JSX.Element {
  return (
    <>{words.map(({ text, kind }) => (kind ? <span class={kind.replace(/\S+/g, "syntax-$&")}>{text}</span> : text))}</>
  );
}

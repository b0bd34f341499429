// Function names made short enough to read. They are for display only: two functions may share one.

const OPENERS = "<([{";
const CLOSERS = ">)]}";
/** Brackets, and the operators that only look like them. */
const TOKENS = /operator ?(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?)|->|[<>()[\]{}]|[^<>()[\]{}o-]+|./gsu;
const LONGEST_KEPT_WHOLE = 36;

/** The name as text and outermost bracketed groups, or in one piece if its brackets do not pair. */
function piecesOf(name: string): string[] {
  const pieces = [""];
  let depth = 0;
  for (const [token] of name.matchAll(TOKENS)) {
    if (token.length === 1 && OPENERS.includes(token) && depth++ === 0) pieces.push("");
    pieces[pieces.length - 1] += token;
    if (token.length === 1 && CLOSERS.includes(token) && --depth === 0) pieces.push("");
    if (depth < 0) return [name];
  }
  return depth ? [name] : pieces;
}

function isGroup(index: number): boolean {
  return index % 2 === 1;
}

/** Without a return type, and with long template arguments and parameters as "…". */
export function shortName(name: string): string {
  if (name.length <= LONGEST_KEPT_WHOLE) return name;
  const pieces = piecesOf(name.replaceAll("(anonymous namespace)::", "").replaceAll("__cxx11::", ""));
  const short = pieces.map((piece, index) => {
    const follows = index > 1 || pieces[0] !== "";
    if (!isGroup(index) || !follows || piece.length <= 8 || piece.startsWith("(*")) return piece;
    return piece[0] === "<" ? "<…>" : piece[0] === "(" && !pieces[index - 1].endsWith(" ") ? "(…)" : piece;
  });
  // Only a template function's name has its return type.
  return short.join("").replace(/^(?!.*\boperator [^(]*\()[\w:<…>*& ]+ (?=[^ ]+ ?<[^ ]*>\()/u, "");
}

/** A name's class, namespace or module with its separator, and the rest. */
export function splitScope(name: string): [scope: string, rest: string] {
  let offset = 0;
  let end = 0;
  for (const [index, piece] of piecesOf(name).entries()) {
    if (isGroup(index) && piece[0] === "(" && offset > end) break;
    const separator = isGroup(index) ? -1 : piece.split(/\boperator\b/)[0].lastIndexOf("::");
    if (separator >= 0) end = offset + separator + 2;
    offset += piece.length;
  }
  end ||= /^[\w./-]+\.\(\*?[^)]+\)\./.exec(name)?.[0].length ?? 0;
  return [name.slice(0, end), name.slice(end)];
}

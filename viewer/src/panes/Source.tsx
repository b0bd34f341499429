import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { textSetting } from "../address";
import {
  AnnotateCommand,
  CallLink,
  CodeList,
  CostHeadings,
  Costs,
  denominator,
  Doubts,
  JumpNote,
  Runs,
  shownMeasures,
  useCursor,
} from "../code/CodeList";
import { type CodeIndex, loadCodeIndex, loadSource, useLoaded } from "../code/pieces";
import { type Call, inlineChain } from "../code/places";
import { executionsOf, sourceOf, type SourceRow, sourceRows } from "../code/sourceRows";
import { Words } from "../code/syntax";
import { formatCost, formatCount } from "../format";
import type { Measure } from "../model/measure";
import { baseName, sourcePath } from "../model/profile";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { select, selected } from "../state";

/** "FUNCTION:PATH", so that another function starts in its own file. */
const chosenFile = textSetting("file");

function MissingText({ index, path, name }: { index: CodeIndex | null; path: string; name: string }): JSX.Element {
  const problem = index?.files.find((file) => file.path === path)?.problem;
  return (
    <Notice kind="doubt" title="No source text">
      {!index
        ? "This page was made with --no-source."
        : (problem ?? (
            <>
              A page holds {formatCount(index.mostLines)} lines, of the costliest files. See this one with{" "}
              <AnnotateCommand name={name} />
            </>
          ))}
    </Notice>
  );
}

/** The costliest line of the code that a function has from an inlined one, in the latter's own source. */
function inlinedBody(measure: Measure, functionId: number, callee: number): { path: string; line: number } | null {
  const { inline_frames: frames, locations, strings } = measure.profile;
  let best = null;
  let most = -1;
  for (const location of measure.locationsOf(functionId)) {
    const chain = inlineChain(measure.profile, location);
    const depth = chain.findIndex((frame) => frames.function[frame] === callee);
    const file = depth > 0 ? frames.call_file[chain[depth - 1]] : locations.file[location];
    const line = depth > 0 ? frames.call_line[chain[depth - 1]] : locations.line[location];
    if (depth < 0 || !file || !line || measure.locationSelf[location] <= most) continue;
    most = measure.locationSelf[location];
    best = { path: strings[file], line };
  }
  return best;
}

export function Source(): JSX.Element {
  const measures = shownMeasures();
  const [measure, beside] = measures;
  const { functions, locations, strings } = measure.profile;
  const id = selected.value;
  const { files, selfWithoutLines } = useMemo(() => sourceOf(measures, id), [measure, beside, id]);
  const file = files.find(({ path }) => `${id}:${path}` === chosenFile.value) ?? files.at(0);
  const path = file?.path ?? "";
  const loaded = useLoaded(path, async () => {
    const index = await loadCodeIndex();
    return { index, source: await loadSource(index, path) };
  });
  const source = loaded?.source ?? null;
  const [wanted, setWanted] = useState<{ id: number; path: string; line: number }>();
  const rows = useMemo(() => {
    const declaredAt = path === sourcePath(measure.profile, id) ? functions.line[id] : 0;
    return file && loaded ? sourceRows(file, source, declaredAt) : [];
  }, [file, loaded, wanted]);
  const executions = useMemo(() => source && executionsOf(source, measure, id), [source, measure, id]);
  const hasRuns = !!source?.copies.length;
  const { current, move, nextHottest } = useCursor(rows, (place) =>
    wanted?.id === id && wanted.path === path && place === file?.lines.get(wanted.line) ? Number.MAX_VALUE : place.cost,
  );

  if (!file)
    return (
      <div class="pane">
        <Notice kind="empty" title="No source lines">
          {measure.inclusive[id]
            ? "This function has no line information. Compile it with -g, or install its debug symbols, and profile it again."
            : `This function has no ${measure.event.name} cost within the filters.`}
        </Notice>
      </div>
    );

  const open = ({ callee, isInlined }: Call): void => {
    const body = isInlined && inlinedBody(measure, id, callee);
    if (!isInlined) select(callee);
    if (!body) return;
    chosenFile.go(`${id}:${body.path}`);
    setWanted({ id, ...body });
  };
  const lineName = (location: number): string => {
    const other = strings[locations.file[location]];
    if (!other) return "code with no line";
    return `${other === path ? "line " : `${baseName(other)}:`}${locations.line[location]}`;
  };
  const cells = (row: SourceRow): JSX.Element => (
    <>
      <Costs measures={measures} rows={rows} row={row} />
      {hasRuns && <Runs count={row.kind === "line" ? executions?.get(row.number) : null} />}
      <span class="code-place">{row.kind === "line" ? row.number : row.kind === "gap" && "⋯"}</span>
      {row.kind === "line" && (
        <span class="code-text">
          <Words words={row.words} />
        </span>
      )}
      {row.kind === "call" && (
        <CallLink call={row.call} measure={measure} indent={row.indent} onOpen={() => open(row.call)} />
      )}
      {row.kind === "jump" && <JumpNote count={row.count} target={lineName(row.count.target)} indent={row.indent} />}
      {row.kind === "gap" && (
        <span class="code-note">
          {formatCount(row.lines)} line{row.lines === 1 ? "" : "s"} with no cost in this function
        </span>
      )}
    </>
  );
  const classOf = (row: SourceRow): string =>
    `code-${row.kind}-row ${row.kind === "line" && executions?.get(row.number) === 0 ? "never-ran" : ""}`;

  return (
    <div class="pane">
      <PaneBar title={<span title={source?.foundAt ?? path}>{baseName(path)}</span>} detail={denominator(...measures)}>
        {files.length > 1 && (
          <select
            class="code-choice"
            aria-label="File"
            title="The files of this function and of the code inlined into it, with their self cost"
            value={path}
            onChange={(event) => chosenFile.go(`${id}:${event.currentTarget.value}`)}
          >
            {files.map((other) => (
              <option value={other.path} title={other.path}>
                {baseName(other.path)} · {formatCost(measure, other.self)}
              </option>
            ))}
          </select>
        )}
        {nextHottest}
      </PaneBar>
      {loaded && !source && <MissingText index={loaded.index} path={path} name={strings[functions.name[id]]} />}
      <Doubts doubts={source?.doubts} />
      {!!selfWithoutLines && (
        <Notice kind="estimate" title="No line">
          {formatCost(measure, selfWithoutLines)} is in code of this function that has no line information.
        </Notice>
      )}
      <CodeList
        label="Source"
        count={rows.length}
        current={rows.length ? current : -1}
        key={`${id}:${path}`}
        onMove={move}
        onOpen={(index) => {
          const row = rows[index];
          if (row.kind === "call") open(row.call);
        }}
        row={(index) => cells(rows[index])}
        rowClass={(index) => classOf(rows[index])}
        header={
          <>
            <CostHeadings measures={measures} hasRuns={hasRuns} />
            <span class="code-place">Line</span>
            <span class="code-path">{source?.foundAt ?? path}</span>
          </>
        }
      />
    </div>
  );
}

import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { numberSetting } from "../address";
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
import { hostsOf } from "../code/hosts";
import { type CodeRow, instructionAt, type InstructionRow, instructionRows } from "../code/instructionRows";
import { gutterWidth, JumpArrows } from "../code/JumpArrows";
import {
  type CodeIndex,
  type Listing,
  type Listings,
  loadCodeIndex,
  loadSource,
  type SourceFile,
  textOfLine,
  useLoaded,
} from "../code/pieces";
import { colourLines, Words } from "../code/syntax";
import { formatCost, formatCount } from "../format";
import type { Measure } from "../model/measure";
import { baseName, functionName, objectPath, type Profile } from "../model/profile";
import { Scope } from "../model/scope";
import { shortName } from "../names";
import { loadJson, loadProfile } from "../page";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { select, selected } from "../state";

const chosenHost = numberSetting("host", null);

async function loadCode(index: CodeIndex | null, functionId: number) {
  const piece = index?.listings[functionId] ?? -1;
  const listing = piece < 0 ? undefined : (await loadJson<Listings>(`listings-${piece}`))?.[functionId];
  const paths = [...new Set(listing && "places" in listing ? listing.places.map(([, path]) => path) : [])];
  const sources = await Promise.all(paths.map(async (path) => [path, await loadSource(index, path)] as const));
  return { listing, sources: new Map(sources) };
}

function Instruction({
  row,
  text,
  onFollow,
}: {
  row: InstructionRow;
  text: string;
  onFollow: () => void;
}): JSX.Element {
  const [, mnemonic, operands, target] = /^((?:(?:lock|rep\w*|notrack|bnd) )*\S+) ?(.*?)( <.*)?$/s.exec(text) ?? [];
  const follow = (event: Event): void => {
    event.stopPropagation();
    onFollow();
  };
  return (
    <span class="code-text">
      <span class="syntax-keyword">{mnemonic.padEnd(9)}</span>{" "}
      {row.jump ? (
        <a role="link" title="Go to the target" onClick={follow}>
          {operands}
        </a>
      ) : (
        operands
      )}
      <span class="syntax-function">{target}</span>
    </span>
  );
}

interface InstructionsProps {
  measures: Measure[];
  functionId: number;
  listing: Listing;
  sources: Map<string, SourceFile | null>;
  /** The addresses of the inlined function that is selected, if one is. */
  marked?: number[];
  /** Options for the pane's bar. */
  children: ComponentChildren;
}

function Instructions({ measures, functionId, listing, sources, marked, children }: InstructionsProps): JSX.Element {
  const [measure, beside] = measures;
  const code = useMemo(() => instructionRows(measures, functionId, listing), [measure, beside, listing, marked]);
  const marks = useMemo(() => new Set(marked?.map((address) => instructionAt(listing, address))), [listing, marked]);
  const { rows } = code;
  const isMarked = (row: CodeRow): boolean => row.kind === "instruction" && marks.has(row.index);
  const { current, move, nextHottest } = useCursor(rows, (place, row) =>
    !marked || isMarked(rows[row]) ? place.cost : 0,
  );
  const open = (row: CodeRow): void => {
    if (row.kind === "call") select(row.call.callee);
    else if (row.kind === "instruction" && row.jump) move(row.jump.to);
  };
  const cells = (row: CodeRow, index: number): JSX.Element => (
    <>
      <Costs measures={measures} rows={rows} row={row} />
      {listing.executions && <Runs count={row.kind === "instruction" ? listing.executions[row.index] : null} />}
      <span class="code-place">
        {row.kind === "instruction" ? row.address.toString(16) : row.kind === "gap" && "⋯"}
      </span>
      <JumpArrows code={code} row={index} current={current} />
      {row.kind === "instruction" && (
        <Instruction row={row} text={listing.texts[row.index]} onFollow={() => open(row)} />
      )}
      {row.kind === "call" && <CallLink call={row.call} measure={measure} indent={2} onOpen={() => open(row)} />}
      {row.kind === "jump" && (
        <JumpNote
          count={row.count}
          target={measure.profile.locations.address[row.count.target].toString(16)}
          indent={2}
        />
      )}
      {row.kind === "source" && (
        <span class="code-text" title={row.path}>
          <span class="code-note">
            {baseName(row.path)}:{row.line}
          </span>
          {"  "}
          <Words
            words={colourLines(row.path, [textOfLine(sources.get(row.path) ?? null, row.line)?.trim() ?? ""])[0]}
          />
        </span>
      )}
    </>
  );
  const classOf = (row: CodeRow): string =>
    `code-${row.kind}-row ${isMarked(row) ? "marked" : ""} ${
      row.kind === "instruction" && listing.executions?.[row.index] === 0 ? "never-ran" : ""
    }`;
  return (
    <div class="pane">
      <PaneBar title={baseName(objectPath(measure.profile, functionId))} detail={denominator(...measures)}>
        {children}
        {nextHottest}
      </PaneBar>
      <Doubts
        doubts={[...new Set([...listing.doubts, ...[...sources.values()].flatMap((file) => file?.doubts ?? [])])]}
      />
      {measure.hasStacks && (
        <Notice kind="estimate">A sample often lands on the instruction after the slow one.</Notice>
      )}
      <CodeList
        label="Machine code"
        class="machine"
        count={rows.length}
        current={current}
        onMove={move}
        onOpen={(index) => open(rows[index])}
        row={(index) => cells(rows[index], index)}
        rowClass={(index) => classOf(rows[index])}
        header={
          <>
            <CostHeadings measures={measures} hasRuns={!!listing.executions} />
            <span class="code-place">Address</span>
            <span style={{ marginLeft: `${gutterWidth(code.lanes) + 8}px` }}>
              {formatCount(listing.texts.length)} instructions{marked && "; those of the inlined function are marked"}
            </span>
          </>
        }
      />
    </div>
  );
}

function reasonForNoCode(index: CodeIndex | null, profile: Profile, functionId: number): ComponentChildren {
  if (!index) return "This page was made with --no-source.";
  if (index.listings[functionId] !== -1) return "The profile has no costs at any address of this function.";
  return (
    <>
      It was left out to keep the page small: costlier functions filled the limit of{" "}
      {formatCount(index.mostInstructions)} instructions. To see it, give the profile to{" "}
      <AnnotateCommand name={profile.strings[profile.functions.name[functionId]]}>--asm</AnnotateCommand>
    </>
  );
}

/** Machine code is always that of a physical function, so it is measured in the profile without inlined ones. */
function PhysicalCode({ index, physical }: { index: CodeIndex | null; physical: Profile }): JSX.Element {
  const shown = shownMeasures();
  const { profile, scope } = shown[0];
  const physicalScope = useMemo(() => (profile === physical ? scope : new Scope(physical, scope.filter)), [scope]);
  const measures = shown.map(({ event }) => physicalScope.measure(event));
  const id = selected.value;
  const hosts = useMemo(
    () => (id < physical.functions.length ? [] : hostsOf(measures[0], profile, id)),
    [measures[0], id],
  );
  const host = hosts.find(({ functionId }) => functionId === chosenHost.value) ?? hosts.at(0);
  const functionId = host?.functionId ?? id;
  const code = useLoaded(functionId, () => loadCode(index, functionId));
  if (!code) return <div class="pane" />;
  const hostChoice = host && (
    <label>
      Inlined in{" "}
      <select class="code-choice" value={functionId} onChange={(event) => chosenHost.go(+event.currentTarget.value)}>
        {hosts.map((other) => (
          <option value={other.functionId}>
            {shortName(functionName(physical, other.functionId))} · {formatCost(measures[0], other.self)}
          </option>
        ))}
      </select>
    </label>
  );
  if (!code.listing || "problem" in code.listing)
    return (
      <div class="pane">
        {host && <PaneBar title="Machine code">{hostChoice}</PaneBar>}
        <Notice kind="empty" title="No machine code">
          {code.listing?.problem ?? reasonForNoCode(index, physical, functionId)}
        </Notice>
      </div>
    );
  return (
    <Instructions
      key={functionId}
      measures={measures}
      functionId={functionId}
      listing={code.listing}
      sources={code.sources}
      marked={host?.addresses}
    >
      {hostChoice}
    </Instructions>
  );
}

export function MachineCode(): JSX.Element {
  const [index, physical] = useLoaded("", () => Promise.all([loadCodeIndex(), loadProfile("main")])) ?? [null, null];
  return physical ? <PhysicalCode index={index} physical={physical} /> : <div class="pane" />;
}

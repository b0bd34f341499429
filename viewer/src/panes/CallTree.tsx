import type { JSX } from "preact";
import { useMemo, useReducer } from "preact/hooks";
import { choiceSetting } from "../address";
import { findFunction, hottestBelow, Outline } from "../charts/outline";
import { denominatorOf, EstimateNotice, NoCost } from "../charts/treeText";
import { baseName, objectPath } from "../model/profile";
import { EVERYTHING, selfCost, treeOf, type TreeNode } from "../model/tree";
import { CostCell } from "../parts/CostCell";
import { FunctionName } from "../parts/FunctionName";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { VirtualList } from "../parts/VirtualList";
import { chosenFunction, measure, select, selected } from "../state";
import "./CallTree.css";

const direction = choiceSetting("tree", ["callees", "callers"]);

/** Deeper rows start again from the left, and say their depth. */
const MOST_INDENTS = 32;

function Row({ node, isOpen, onToggle }: { node: TreeNode; isOpen: boolean; onToggle: () => void }): JSX.Element {
  const { profile } = measure.value;
  const isTopDown = direction.value === "callees";
  const level = node.depth - 1;
  return (
    <>
      <CostCell measure={measure.value} cost={node.cost} kind={isTopDown ? "inclusive" : "self"} />
      {isTopDown && <CostCell measure={measure.value} cost={selfCost(measure.value, node)} kind="self" />}
      <span class="tree-name" role="gridcell" data-depth={level} style={{ "--indent": level % MOST_INDENTS }}>
        {level >= MOST_INDENTS && (
          <span class="tree-depth" title="Depth">
            {level}
          </span>
        )}
        {node.children().length ? (
          <button
            class="tree-toggle"
            tabIndex={-1}
            aria-label={isOpen ? "Collapse" : "Expand"}
            aria-expanded={isOpen}
            onClick={onToggle}
            onMouseDown={(event) => {
              event.preventDefault();
              event.currentTarget.closest<HTMLElement>(".list")?.focus();
            }}
            onDblClick={(event) => event.stopPropagation()}
          />
        ) : (
          <span class="tree-toggle" />
        )}
        <FunctionName profile={profile} id={node.functionId} />
      </span>
      <span class="tree-object clipped muted">{baseName(objectPath(profile, node.functionId))}</span>
    </>
  );
}

/** Follows a selection that was made elsewhere. */
function showChosen(outline: Outline): void {
  if (chosenFunction.value === null || outline.cursor?.functionId === selected.value) return;
  outline.cursor = findFunction(measure.value, outline.root, direction.value, selected.value);
  if (outline.cursor) outline.reveal(outline.cursor);
}

export function CallTree(): JSX.Element {
  const root = treeOf(measure.value, EVERYTHING, direction.value);
  const outline = useMemo(() => new Outline(root), [root]);
  useMemo(() => showChosen(outline), [outline, chosenFunction.value]);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const { rows, cursor } = outline;

  const moveTo = (node: TreeNode): void => {
    outline.cursor = node;
    select(node.functionId);
    redraw();
  };
  const toggle = (node: TreeNode): void => {
    outline.toggle(node);
    redraw();
  };
  const openHottest = (): void => {
    const end = hottestBelow(cursor ?? root);
    outline.reveal(end);
    if (end.parent) moveTo(end);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "*") openHottest();
    else if (cursor && event.key === "ArrowRight") {
      if (!outline.isOpen(cursor)) toggle(cursor);
      else if (cursor.children().length) moveTo(cursor.children()[0]);
    } else if (cursor && event.key === "ArrowLeft") {
      if (outline.isOpen(cursor) && cursor.children().length) toggle(cursor);
      else if (cursor.parent?.parent) moveTo(cursor.parent);
    } else return;
    event.preventDefault();
  };

  const isTopDown = direction.value === "callees";
  return (
    <div class="pane call-tree">
      <PaneBar title="Call tree" detail={denominatorOf(measure.value)}>
        <Segmented
          label="Direction"
          options={[
            ["callees", "Top-down", "Callers above their callees"],
            ["callers", "Bottom-up", "Self cost first, divided among its callers"],
          ]}
          value={direction.value}
          onChange={direction.go}
        />
        <button title="Open the costliest path below the marked row. Key: *" onClick={openHottest}>
          Hottest path
        </button>
        <button
          onClick={() => {
            outline.closeAll();
            redraw();
          }}
        >
          Collapse all
        </button>
      </PaneBar>
      <EstimateNotice measure={measure.value} />
      {rows.length ? (
        <VirtualList
          key={direction.value}
          label="Call tree"
          count={rows.length}
          current={cursor ? rows.indexOf(cursor) : -1}
          header={
            <>
              {isTopDown && <span class="tree-heading">Inclusive</span>}
              <span class="tree-heading">Self</span>
              <span class="tree-name">{isTopDown ? "Function, and what it calls" : "Function, and what calls it"}</span>
              <span class="tree-object">Object</span>
            </>
          }
          row={(index) => (
            <Row node={rows[index]} isOpen={outline.isOpen(rows[index])} onToggle={() => toggle(rows[index])} />
          )}
          rowClass={(index) => (rows[index].functionId === selected.value ? "tree-selected" : "")}
          onMove={(index) => moveTo(rows[index])}
          onOpen={(index) => toggle(rows[index])}
          onKeyDown={onKeyDown}
        />
      ) : (
        <NoCost measure={measure.value} />
      )}
    </div>
  );
}

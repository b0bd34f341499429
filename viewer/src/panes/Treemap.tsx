import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { choiceSetting } from "../address";
import { TileMap } from "../charts/TileMap";
import { denominatorOf, EstimateNotice, NoCost, NodeStatus } from "../charts/treeText";
import type { Direction } from "../model/measure";
import { EVERYTHING, pathTo, treeOf, type TreeNode } from "../model/tree";
import { Notice } from "../parts/Notice";
import { PaneBar } from "../parts/PaneBar";
import { Segmented } from "../parts/Segmented";
import { measure, selected } from "../state";
import "./Treemap.css";

const shown = choiceSetting("map", ["both", "callees", "callers", "all"]);

const DIRECTIONS: Record<typeof shown.value, Direction[]> = {
  both: ["callers", "callees"],
  callees: ["callees"],
  callers: ["callers"],
  all: ["callees"],
};

const CAPTIONS = {
  callers: { title: "Callers", meaning: "each box holds what calls it" },
  callees: { title: "Callees", meaning: "each box holds what it calls" },
};

/** A map of the whole profile starts below the frames that all but this share of it passes through. */
const LOST_SHARE = 0.01;

function rootOf(functionId: number, direction: Direction): TreeNode {
  const root = treeOf(measure.value, functionId, direction);
  if (functionId !== EVERYTHING) return root;
  let top = root;
  while (top.children()[0]?.cost >= root.cost * (1 - LOST_SHARE)) top = top.children()[0];
  return top;
}

export function Treemap(): JSX.Element {
  const functionId = shown.value === "all" ? EVERYTHING : selected.value;
  const maps = useMemo(
    () => DIRECTIONS[shown.value].map((direction) => ({ direction, root: rootOf(functionId, direction) })),
    [measure.value, functionId, shown.value],
  );
  const [marked, setMarked] = useState<TreeNode>();
  const cursor = marked && maps.some(({ root }) => pathTo(marked).includes(root)) ? marked : undefined;
  return (
    <div class="pane">
      <PaneBar title="Treemap" detail={denominatorOf(measure.value)}>
        <Segmented
          label="Maps"
          options={[
            ["both", "Both"],
            ["callers", "Callers"],
            ["callees", "Callees"],
            ["all", "Whole profile"],
          ]}
          value={shown.value}
          onChange={shown.go}
        />
      </PaneBar>
      <EstimateNotice measure={measure.value} />
      {!measure.value.whole ? (
        <NoCost measure={measure.value} />
      ) : maps[0].root.cost > 0 ? (
        <>
          <div class="treemaps">
            {maps.map(({ direction, root }) => (
              <section key={direction}>
                <p class="clipped muted">
                  <strong>{CAPTIONS[direction].title}</strong> {CAPTIONS[direction].meaning}
                </p>
                <TileMap
                  label={`Map of ${direction}`}
                  measure={measure.value}
                  root={root}
                  direction={direction}
                  cursor={cursor}
                  onMove={setMarked}
                />
              </section>
            ))}
          </div>
          <div class="chart-foot">
            {cursor && <NodeStatus measure={measure.value} node={cursor} />}
            <span class="chart-hint clipped">Arrow keys move · Click or Enter selects</span>
          </div>
        </>
      ) : (
        <Notice kind="empty" title={`This function has no ${measure.value.event.name} to draw`}>
          Select another function or event, or clear a filter.
        </Notice>
      )}
    </div>
  );
}

// The canvas of a flame graph, with its pointer and keyboard. It hangs from its root, and scrolls downward.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatCost } from "../format";
import type { Direction, Measure } from "../model/measure";
import { EVERYTHING, type TreeNode } from "../model/tree";
import { Tooltip } from "../parts/Tooltip";
import { type Surface, useCanvas } from "../parts/useCanvas";
import { useSize } from "../parts/useSize";
import { select, selected, showsAbsolute } from "../state";
import { drawLabel, fillBox, labelOf, outlineBox, setLabelFont } from "./boxes";
import { FlameRows } from "./flameRows";
import { NodeFacts, NodeStatus } from "./treeText";

const ROW = 20;
const NARROWEST_CRUMBS_LABEL = 120;

/** What a box shows besides its name and width. */
export interface Colouring {
  colours: (surface: Surface) => (node: TreeNode) => string;
  /** Beside the name; by default the cost. */
  figure?: (node: TreeNode) => string;
  /** More lines for the tooltip. */
  facts?: (node: TreeNode) => ComponentChildren;
  legend?: ComponentChildren;
  /** The variable whose colour outlines the selected function, where the accent would read as data. */
  outline?: string;
}

interface Props {
  measure: Measure;
  direction: Direction;
  /** The box that has the whole width. */
  top: TreeNode;
  onZoom: (top: TreeNode) => void;
  colouring: Colouring;
}

function draw(
  surface: Surface,
  { measure, top, colouring }: Props,
  { rows }: FlameRows,
  scrollTop: number,
  cursor?: TreeNode,
): void {
  const { context, height, style } = surface;
  const colourOf = colouring.colours(surface);
  const figureOf = colouring.figure ?? ((node) => formatCost(measure, node.cost));
  const [text, accent, faint, muted] = ["--text", colouring.outline ?? "--accent", "--hover", "--muted"].map(style);
  setLabelFont(surface);
  for (const row of rows.slice(Math.max(0, Math.floor(scrollTop / ROW) - 1), Math.ceil((scrollTop + height) / ROW))) {
    for (const { node, x, width, crumbs } of row) {
      const gap = width > 3 ? 1 : width / 4;
      const box = { x, y: node.depth * ROW - scrollTop, width: width - gap, height: ROW - 1 };
      if (crumbs) {
        context.globalAlpha = 1;
        context.fillStyle = faint;
        const below = { ...box, ...crumbs, y: box.y + ROW };
        fillBox(context, below);
        context.fillStyle = muted;
        if (crumbs.width > NARROWEST_CRUMBS_LABEL) drawLabel(context, below, () => ["", "too small to draw"]);
      }
      const isAbove = node.depth < top.depth;
      context.globalAlpha = isAbove ? 0.4 : 1;
      context.fillStyle = colourOf(node);
      fillBox(context, box);
      context.globalAlpha = isAbove ? 0.7 : 1;
      context.fillStyle = text;
      drawLabel(
        context,
        box,
        () => labelOf(measure.profile, node.functionId),
        () => figureOf(node),
      );
      if (node === cursor) outlineBox(context, box, text);
      else if (node.functionId === selected.peek()) outlineBox(context, box, accent);
    }
  }
}

export function FlameGraph(props: Props): JSX.Element {
  const { measure, direction, top, onZoom, colouring } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [marked, setMarked] = useState<TreeNode>();
  const [pointer, setPointer] = useState<{ x: number; y: number; node: TreeNode }>();

  const layout = useMemo(() => new FlameRows(top, width), [top, width]);
  layout.reach(Math.ceil((Math.max(scrollTop, top.depth * ROW) + height) / ROW));
  const isCurrent = marked && layout.has(marked) && [selected.value, EVERYTHING].includes(marked.functionId);
  const cursor = isCurrent ? marked : undefined;
  const canvas = useCanvas(
    (surface) => draw(surface, props, layout, scrollTop, cursor),
    [layout, colouring, scrollTop, cursor, selected.value, showsAbsolute.value],
  );

  const scrollBetween = (least: number, most: number): void => {
    const element = scroller.current;
    if (!element || !height) return;
    element.scrollTop = Math.min(most, Math.max(least, element.scrollTop));
    setScrollTop(element.scrollTop);
  };
  useLayoutEffect(
    () => scrollBetween((top.depth - Math.floor(height / ROW / 3)) * ROW, top.depth * ROW),
    [top, height > 0],
  );
  useLayoutEffect(() => cursor && scrollBetween((cursor.depth + 1) * ROW - height, cursor.depth * ROW), [cursor]);

  const mark = (node: TreeNode | undefined): void => {
    if (!node) return;
    setMarked(node);
    if (node.functionId !== EVERYTHING) select(node.functionId);
  };
  const nodeUnder = (event: MouseEvent): TreeNode | undefined =>
    layout.nodeAt(event.offsetX, Math.floor((event.offsetY + scrollTop) / ROW));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const next = layout.neighbour(cursor ?? top, event.key);
    if (next) mark(next);
    else if (event.key === "Enter") onZoom(cursor ?? top);
    else if (event.key === "Backspace" && top.parent) onZoom(top.parent);
    else if (event.key === "Escape" && top.parent) onZoom(layout.rows[0][0].node);
    else return;
    setPointer(undefined);
    event.preventDefault();
  };

  return (
    <>
      <div
        ref={scroller}
        class="flame-scroller"
        role="application"
        aria-label="Flame graph"
        tabIndex={0}
        onKeyDown={onKeyDown}
        onScroll={(event) => {
          setScrollTop(event.currentTarget.scrollTop);
          setPointer(undefined);
        }}
      >
        <div style={{ height: `${Math.max(height, (layout.rows.length + 1) * ROW)}px` }}>
          <canvas
            ref={canvas.ref}
            style={{ height: `${height}px`, cursor: pointer ? "pointer" : "" }}
            onClick={(event) => mark(nodeUnder(event))}
            onDblClick={(event) => {
              onZoom(nodeUnder(event) ?? top);
              setPointer(undefined);
            }}
            onMouseMove={(event) => {
              const node = nodeUnder(event);
              setPointer(node && { x: event.clientX, y: event.clientY, node });
            }}
            onMouseLeave={() => setPointer(undefined)}
          />
        </div>
      </div>
      <div class="chart-foot">
        {colouring.legend}
        {cursor && <NodeStatus measure={measure} node={cursor} />}
        <span class="chart-hint clipped">
          {top.parent
            ? "Backspace zooms out"
            : cursor || colouring.legend
              ? "Double-click or Enter zooms"
              : "Click or arrow keys select · Double-click or Enter zooms"}
        </span>
      </div>
      {pointer && layout.has(pointer.node) && (
        <Tooltip x={pointer.x} y={pointer.y}>
          <NodeFacts measure={measure} node={pointer.node} direction={direction} />
          {colouring.facts?.(pointer.node)}
        </Tooltip>
      )}
    </>
  );
}

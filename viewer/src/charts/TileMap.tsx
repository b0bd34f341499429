// The canvas of one treemap, with its pointer and keyboard.
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { formatCost } from "../format";
import type { Direction, Measure } from "../model/measure";
import { EVERYTHING, selfCost, type TreeNode } from "../model/tree";
import { Tooltip } from "../parts/Tooltip";
import { type Surface, useCanvas } from "../parts/useCanvas";
import { useSize } from "../parts/useSize";
import { select, selected, showsAbsolute } from "../state";
import { drawLabel, fillBox, functionColours, labelOf, outlineBox, setLabelFont } from "./boxes";
import { neighbourOf, type Tile, tileAt, tilesOf, TITLE_HEIGHT } from "./tiles";
import { NodeFacts } from "./treeText";

interface Props {
  label: string;
  measure: Measure;
  root: TreeNode;
  direction: Direction;
  /** The box that the keyboard is on, if it is in this map. */
  cursor: TreeNode | undefined;
  onMove: (node: TreeNode) => void;
}

/** Names the room that no callee takes, unless much of it belongs to callees too small to draw. */
function drawRest(
  context: CanvasRenderingContext2D,
  { measure, direction }: Props,
  { children, node, rest }: Tile,
): void {
  if (!rest || rest.height < 2 * TITLE_HEIGHT || rest.width < 90 || direction === "callers") return;
  const own = selfCost(measure, node);
  if (own < 0.9 * children.reduce((left, child) => left - child.node.cost, node.cost)) return;
  if (!children.length && node.parent) return;
  const text = `self ${formatCost(measure, own)}`;
  if (context.measureText(text).width > rest.width) return;
  context.save();
  context.globalAlpha = 0.72;
  context.textAlign = "center";
  context.fillText(text, rest.x + rest.width / 2, rest.y + rest.height / 2);
  context.restore();
}

function draw(surface: Surface, props: Props, tiles: Tile[]): void {
  const { context, style } = surface;
  const { measure, cursor } = props;
  const colourOf = functionColours(surface, measure.profile);
  const [text, accent, behind] = ["--text", "--accent", "--surface"].map(style);
  setLabelFont(surface);
  context.strokeStyle = `color-mix(in srgb, ${behind} 70%, transparent)`;
  for (const tile of tiles) {
    const { node, x, y, width, height } = tile;
    context.fillStyle = colourOf(node.functionId);
    fillBox(context, tile);
    context.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
    context.fillStyle = text;
    if (!tile.hasTitle) continue;
    const title = { x: x + 1, y: y + 1, width: width - 2, height: TITLE_HEIGHT - 1 };
    drawLabel(
      context,
      title,
      () => labelOf(measure.profile, node.functionId),
      () => formatCost(measure, node.cost),
    );
    drawRest(context, props, tile);
  }
  for (const tile of tiles) {
    if (tile.node === cursor) outlineBox(context, tile, text);
    else if (tile.parent && tile.node.functionId === selected.peek()) outlineBox(context, tile, accent);
  }
}

function choose(node: TreeNode | undefined): void {
  if (node && node.functionId !== EVERYTHING) select(node.functionId);
}

export function TileMap(props: Props): JSX.Element {
  const { label, measure, root, direction, cursor, onMove } = props;
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const [pointer, setPointer] = useState<MouseEvent>();
  const tiles = useMemo(() => tilesOf(root, width, height), [root, width, height]);
  const canvas = useCanvas(
    (surface) => draw(surface, props, tiles),
    [tiles, cursor, selected.value, showsAbsolute.value],
  );
  const nodeUnder = ({ clientX, clientY }: MouseEvent): TreeNode | undefined => {
    const { left, top } = frame.current?.getBoundingClientRect() ?? new DOMRect();
    return tileAt(tiles, clientX - left, clientY - top)?.node;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const current = tiles.find(({ node }) => node === cursor) ?? tiles[0];
    const next = neighbourOf(current, event.key);
    if (next) onMove(next.node);
    else if (event.key === "Enter") choose(current.node);
    else return;
    setPointer(undefined);
    event.preventDefault();
  };
  const hovered = pointer && nodeUnder(pointer);
  return (
    <div ref={frame} class="treemap-frame" role="application" aria-label={label} tabIndex={0} onKeyDown={onKeyDown}>
      <canvas
        ref={canvas.ref}
        onClick={(event) => choose(nodeUnder(event))}
        onMouseMove={setPointer}
        onMouseLeave={() => setPointer(undefined)}
      />
      {hovered && (
        <Tooltip x={pointer.clientX} y={pointer.clientY}>
          <NodeFacts measure={measure} node={hovered} direction={direction} />
        </Tooltip>
      )}
    </div>
  );
}

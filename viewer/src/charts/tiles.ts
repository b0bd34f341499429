// Where a treemap's boxes lie. A box is divided only if its parts could be seen, so pixels bound the work.
import { hierarchy, treemap, treemapSquarify } from "d3-hierarchy";
import type { TreeNode } from "../model/tree";
import type { Rectangle } from "./boxes";

export interface Tile extends Rectangle {
  node: TreeNode;
  parent: Tile | null;
  /** The largest first. */
  children: Tile[];
  hasTitle: boolean;
  /** The room that the children leave: the node's own cost, and children too small to see. */
  rest: Rectangle | null;
}

export const TITLE_HEIGHT = 18;
const BORDER = 3;
const LEAST_AREA = 30;
const LEAST_SIDE = 3;
const LEAST_ROOM = 8;
const NARROWEST_TITLE = 44;

interface Share {
  node?: TreeNode;
  cost: number;
  children?: Share[];
}

function createTile(node: TreeNode, parent: Tile | null, box: Rectangle): Tile {
  const hasTitle = box.width >= NARROWEST_TITLE && box.height >= TITLE_HEIGHT;
  return { ...box, node, parent, children: [], hasTitle, rest: null };
}

function divide(tile: Tile): void {
  // Boxes within boxes that have no names would be only a pattern.
  if (!tile.hasTitle) return;
  const [width, height] = [tile.width - 2 * BORDER, tile.height - TITLE_HEIGHT - BORDER];
  if (Math.min(width, height) < LEAST_ROOM) return;
  const least = (tile.node.cost * LEAST_AREA) / (width * height);
  const shares: Share[] = tile.node
    .children()
    .filter(({ cost }) => cost >= least)
    .map((node) => ({ node, cost: node.cost }));
  shares.push({
    cost: Math.max(
      0,
      shares.reduce((left, { cost }) => left - cost, tile.node.cost),
    ),
  });
  const root = hierarchy<Share>({ cost: 0, children: shares }).sum(({ cost }) => cost);
  root.sort((left, right) => right.data.cost - left.data.cost);
  const lay = treemap<Share>().tile(treemapSquarify.ratio(2)).size([width, height]).round(true);
  for (const { data, x0, x1, y0, y1 } of lay(root).leaves()) {
    const box = { x: tile.x + BORDER + x0, y: tile.y + TITLE_HEIGHT + y0, width: x1 - x0, height: y1 - y0 };
    if (!data.node) tile.rest = box;
    else if (Math.min(box.width, box.height) >= LEAST_SIDE) tile.children.push(createTile(data.node, tile, box));
  }
}

/** Parents come before their children. */
export function tilesOf(root: TreeNode, width: number, height: number): Tile[] {
  const tiles = [createTile(root, null, { x: 0, y: 0, width, height })];
  for (const tile of tiles) {
    divide(tile);
    for (const child of tile.children) tiles.push(child);
  }
  return tiles;
}

export function tileAt(tiles: Tile[], x: number, y: number): Tile | undefined {
  return tiles.findLast((tile) => x >= tile.x && x < tile.x + tile.width && y >= tile.y && y < tile.y + tile.height);
}

/** Where a key leads from a tile: the tile itself at an edge, and nowhere if the key is not one that moves. */
export function neighbourOf(tile: Tile, key: string): Tile | undefined {
  const siblings = tile.parent?.children ?? [];
  const index = siblings.indexOf(tile);
  const targets: Record<string, Tile | undefined> = {
    ArrowLeft: siblings[index - 1] ?? tile,
    ArrowRight: siblings[index + 1] ?? tile,
    ArrowUp: tile.parent ?? tile,
    ArrowDown: tile.children[0] ?? tile,
  };
  return targets[key];
}

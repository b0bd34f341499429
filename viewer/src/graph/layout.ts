// Where the boxes and arrows of a call graph go.
import { Graph, layout } from "@dagrejs/dagre";
import { formatCost, formatCount } from "../format";
import type { Edge, Measure } from "../model/measure";
import { functionName } from "../model/profile";
import { shortName } from "../names";
import type { Neighbourhood } from "./neighbourhood";

export const FONT_FAMILY = 'system-ui, "Segoe UI", Roboto, "Noto Sans", sans-serif';
const LONGEST_NAME = 30;
const NODE_HEIGHT = 44;
const NODE_PADDING = 22;

export interface Point {
  x: number;
  y: number;
}

/** The point is its centre. */
export interface Box extends Point {
  functionId: number;
  name: string;
  figures: string;
  width: number;
  height: number;
}

/** The point is its label's centre. */
export interface Arrow extends Point {
  edge: Edge;
  label: string;
  points: Point[];
}

export interface Layout {
  width: number;
  height: number;
  /** The chosen function first. */
  boxes: Box[];
  arrows: Arrow[];
}

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text: string, font: string): number {
  if (!ruler) return 0;
  ruler.font = `${font} ${FONT_FAMILY}`;
  return Math.ceil(ruler.measureText(text).width);
}

function boxOf(measure: Measure, functionId: number): Box {
  const letters = [...shortName(functionName(measure.profile, functionId))];
  if (letters.length > LONGEST_NAME) letters.splice(10, letters.length - LONGEST_NAME + 1, "…");
  const name = letters.join("");
  const figures = `${formatCost(measure, measure.inclusive[functionId])} · self ${formatCost(measure, measure.self[functionId])}`;
  const width = Math.max(widthOf(name, "600 12px"), widthOf(figures, "11px")) + NODE_PADDING;
  return { functionId, name, figures, width, height: NODE_HEIGHT, x: 0, y: 0 };
}

function labelOf(measure: Measure, { calls, cost }: Edge): string {
  if (!Number.isNaN(calls)) return `${formatCount(calls)}×`;
  return cost ? formatCost(measure, cost) : "recursive";
}

export function layOut(measure: Measure, { functions, edges }: Neighbourhood): Layout {
  const graph = new Graph();
  graph.setGraph({ nodesep: 16, edgesep: 10, ranksep: 34, marginx: 16, marginy: 16 });
  const boxes = functions.map((id) => boxOf(measure, id));
  for (const box of boxes) graph.setNode(`f${box.functionId}`, box);
  const arrows = edges.map((edge) => {
    const label = labelOf(measure, edge);
    return { edge, label, points: [], x: 0, y: 0, width: widthOf(label, "11px") + 6, height: 14, labelpos: "c" };
  });
  for (const arrow of arrows) graph.setEdge(`f${arrow.edge.caller}`, `f${arrow.edge.callee}`, arrow);
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, boxes, arrows };
}

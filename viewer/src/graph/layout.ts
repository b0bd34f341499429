// Where the boxes and arrows of a call graph go.
import { Graph, layout } from "@dagrejs/dagre";
import { formatCost, formatCount } from "../format";
import type { Edge, Measure } from "../model/measure";
import { functionName } from "../model/profile";
import { shortName, splitScope } from "../names";
import type { Neighbourhood } from "./neighbourhood";

export const FONT_FAMILY = 'system-ui, "Segoe UI", Roboto, "Noto Sans", sans-serif';
const LONGEST_NAME = 26;
const PARAMETERS = /(?<=[^ (]|operator\(\))\([^()]*\)( const)?(?= \[|$)/;
const NODE_HEIGHT = 44;
const NODE_PADDING = 18;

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
  width: number;
  height: number;
  points: Point[];
}

export interface Layout {
  width: number;
  height: number;
  isDownward: boolean;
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

/** A long name loses its scope first, then its notes in brackets, and then its middle. */
function nameOf(measure: Measure, functionId: number): string {
  const whole = shortName(functionName(measure.profile, functionId)).replace(PARAMETERS, "");
  const [, unscoped] = splitScope(whole);
  const bare = unscoped.replace(/ \[clone .*?\]/g, "").replace(" [OpenMP region ", " [OMP ");
  const letters = [...([whole, unscoped].find((name) => name.length <= LONGEST_NAME) ?? bare)];
  if (letters.length > LONGEST_NAME) letters.splice(LONGEST_NAME / 2, letters.length - LONGEST_NAME + 1, "…");
  return letters.join("");
}

function boxOf(measure: Measure, functionId: number): Box {
  const name = nameOf(measure, functionId);
  const figures = `${formatCost(measure, measure.inclusive[functionId])} · self ${formatCost(measure, measure.self[functionId])}`;
  const width = Math.max(widthOf(name, "600 12px"), widthOf(figures, "11px")) + NODE_PADDING;
  return { functionId, name, figures, width, height: NODE_HEIGHT, x: 0, y: 0 };
}

function labelOf(measure: Measure, { calls, cost }: Edge): string {
  if (!Number.isNaN(calls)) return `${formatCount(calls)}×`;
  return cost ? formatCost(measure, cost) : "recursive";
}

export function layOut(measure: Measure, { functions, edges }: Neighbourhood, isDownward: boolean): Layout {
  const graph = new Graph();
  graph.setGraph({
    rankdir: isDownward ? "TB" : "LR",
    nodesep: 8,
    edgesep: 8,
    ranksep: isDownward ? 48 : 32,
    marginx: 16,
    marginy: 16,
  });
  const boxes = functions.map((id) => boxOf(measure, id));
  for (const box of boxes) graph.setNode(`f${box.functionId}`, box);
  const arrows = edges.map((edge) => {
    const label = labelOf(measure, edge);
    return { edge, label, points: [], x: 0, y: 0, width: widthOf(label, "11px") + 6, height: 14, labelpos: "c" };
  });
  for (const arrow of arrows) graph.setEdge(`f${arrow.edge.caller}`, `f${arrow.edge.callee}`, arrow);
  layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, isDownward, boxes, arrows };
}

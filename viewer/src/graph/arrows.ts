// The curves of a laid-out graph's arrows. They are worked out as if callees were to the right, and then turned.
import type { Arrow, Box, Layout, Point } from "./layout";

const HEAD = 7;
/** Arrows meet a box's side this much of the way toward where they go. */
const SPREAD = 0.08;

export function shapesOf(layout: Layout, arrow: Arrow, thickness: number): { line: string; head: string } {
  const turn = ({ x, y }: Point): Point => (layout.isDownward ? { x: y, y: x } : { x, y });
  const halfOf = ({ width, height }: Box): Point => turn({ x: width / 2, y: height / 2 });
  const at = (x: number, y: number): string => (layout.isDownward ? `${y} ${x}` : `${x} ${y}`);
  const [from, to] = [arrow.edge.caller, arrow.edge.callee].map(
    (id) => layout.boxes.find(({ functionId }) => functionId === id) as Box,
  );
  const wing = 2.5 + thickness / 2;

  if (from === to) {
    const { x, y } = turn(from);
    const side = y + halfOf(from).y;
    const far = turn(arrow).y + 6;
    const half = halfOf(from).x * 0.6;
    return {
      line: `M${at(x - half, side)}C${at(x - half, far)} ${at(x + half, far + HEAD / 2)} ${at(x + half, side + HEAD)}`,
      head: `M${at(x + half, side)}L${at(x + half - wing, side + HEAD)} ${at(x + half + wing, side + HEAD)}z`,
    };
  }

  const way = Math.sign(turn(to).x - turn(from).x);
  /** From the box's side to the edge of its column, so that no curve cuts a wider neighbour. */
  const port = (box: Box, side: number, toward: Point, inset: number): Point[] => {
    const centre = turn(box);
    const half = halfOf(box);
    const widest = Math.max(...layout.boxes.map((other) => (turn(other).x === centre.x ? halfOf(other).x : 0)));
    const y = centre.y + Math.max(6 - half.y, Math.min(half.y - 6, (toward.y - centre.y) * SPREAD));
    return [half.x + inset, Math.max(half.x + inset, widest)].map((out) => ({ x: centre.x + side * out, y }));
  };
  const label = turn(arrow);
  const labelHalf = turn({ x: arrow.width / 2, y: arrow.height / 2 }).x;
  const inner = arrow.points
    .slice(1, -1)
    .map(turn)
    .flatMap(({ x, y }) => (x === label.x ? [-way, way].map((side) => ({ x: x + side * labelHalf, y })) : [{ x, y }]));
  const points = [
    ...port(from, way, inner.at(0) ?? label, 0),
    ...inner,
    ...port(to, -way, inner.at(-1) ?? label, HEAD).reverse(),
  ];
  const curves = points.slice(1).map(({ x, y }, index) => {
    const middle = (points[index].x + x) / 2;
    return `C${at(middle, points[index].y)} ${at(middle, y)} ${at(x, y)}`;
  });
  const { x, y } = points[points.length - 1];
  return {
    line: `M${at(points[0].x, points[0].y)}${curves.join("")}`,
    head: `M${at(x + way * HEAD, y)}L${at(x, y - wing)} ${at(x, y + wing)}z`,
  };
}

// How a function's box is named, coloured and labelled, in every chart.
import { hueOf } from "../format";
import { memo } from "../model/memo";
import { functionName, type Profile } from "../model/profile";
import { EVERYTHING } from "../model/tree";
import { shortName, splitScope } from "../names";
import type { Surface } from "../parts/useCanvas";

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

const LABEL_MARGIN = 4;
const NARROWEST_LABEL = 22;
/** No character is narrower, so that a huge name is never measured whole. */
const LEAST_CHARACTER_WIDTH = 2;

export function fullName(profile: Profile, functionId: number): string {
  return functionId === EVERYTHING ? "Everything" : functionName(profile, functionId);
}

const knownLabels = memo<Profile, Map<number, [string, string]>>(() => new Map());

/** A short name, as its class or namespace and the rest. */
export function labelOf(profile: Profile, functionId: number): [scope: string, rest: string] {
  const known = knownLabels(profile);
  const label = known.get(functionId) ?? splitScope(shortName(fullName(profile, functionId)));
  known.set(functionId, label);
  return label;
}

/** An object's hue, varied a little by function so that neighbours differ. */
export function functionColours({ style }: Surface, profile: Profile): (functionId: number) => string {
  const [saturation, lightness, plain] = ["--box-saturation", "--box-lightness", "--line"].map(style);
  return (id) => {
    if (id === EVERYTHING) return plain;
    const hue = hueOf(profile, id) + ((id * 7) % 17) - 8;
    return `hsl(${hue} ${saturation} ${parseFloat(lightness) + ((id * 5) % 9) - 3}%)`;
  };
}

export function setLabelFont({ context }: Surface): void {
  context.font = `12px ${getComputedStyle(context.canvas).fontFamily}`;
  context.textBaseline = "middle";
}

function shortened(context: CanvasRenderingContext2D, text: string, room: number): string {
  let kept = text.slice(0, room / LEAST_CHARACTER_WIDTH);
  let width = context.measureText(kept).width;
  if (width <= room && kept === text) return text;
  do {
    kept = kept.slice(0, Math.min(kept.length - 1, (kept.length * room) / width));
    width = context.measureText(`${kept}…`).width;
  } while (width > room && kept);
  return kept && `${kept}…`;
}

/** One line in the current fill. Where room is short the figure goes first, then the scope, then the name's end. */
export function drawLabel(
  context: CanvasRenderingContext2D,
  { x, y, width, height }: Rectangle,
  label: () => [scope: string, rest: string],
  figure?: () => string,
): void {
  const room = width - 2 * LABEL_MARGIN;
  if (room < NARROWEST_LABEL) return;
  const [scope, rest] = label();
  const middle = y + height / 2 + 0.5;
  const whole = shortened(context, scope + rest, room);
  const isWhole = whole === scope + rest;
  context.fillText(isWhole || !scope ? whole : shortened(context, rest, room), x + LABEL_MARGIN, middle);
  if (!isWhole || !figure) return;
  const text = figure();
  const start = room - context.measureText(text).width;
  if (start < context.measureText(whole).width + 2 * LABEL_MARGIN) return;
  context.save();
  context.globalAlpha *= 0.72;
  context.fillText(text, x + LABEL_MARGIN + start, middle);
  context.restore();
}

export function fillBox(context: CanvasRenderingContext2D, { x, y, width, height }: Rectangle): void {
  if (width < 8 || height < 8) return context.fillRect(x, y, width, height);
  context.beginPath();
  context.roundRect(x, y, width, height, 2);
  context.fill();
}

export function outlineBox(context: CanvasRenderingContext2D, box: Rectangle, colour: string): void {
  context.strokeStyle = colour;
  context.lineWidth = 2;
  context.beginPath();
  context.roundRect(box.x + 1, box.y + 1, Math.max(0.1, box.width - 2), Math.max(0.1, box.height - 2), 1.5);
  context.stroke();
}

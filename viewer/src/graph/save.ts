// The drawing as an SVG file that needs nothing of the page.
import { FONT_FAMILY, type Layout } from "./layout";

const CAPTION_HEIGHT = 24;
const LEAST_WIDTH = 480;
const PROPERTIES = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-size", "font-weight", "text-anchor"];

function create(tag: string, attributes: Record<string, string | number>): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** The style sheet's work becomes attributes, which every SVG editor reads. */
function copyWithStyles(drawing: Element): Element {
  const copy = drawing.cloneNode(true) as Element;
  const originals = drawing.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    for (const name of ["class", "style", "role", "tabindex"]) element.removeAttribute(name);
    if (!element.matches("path, rect, text")) return;
    const style = getComputedStyle(originals[index]);
    for (const name of PROPERTIES) element.setAttribute(name, style.getPropertyValue(name));
  });
  return copy;
}

export function saveSvg(drawing: Element, layout: Layout, caption: string): void {
  const style = getComputedStyle(drawing);
  const width = Math.max(LEAST_WIDTH, layout.width);
  const height = layout.height + CAPTION_HEIGHT;
  const text = create("text", {
    x: 16,
    y: height - 10,
    fill: style.getPropertyValue("--muted"),
    "font-size": 11,
    "font-family": FONT_FAMILY,
  });
  text.textContent = caption;
  const svg = create("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
  svg.append(
    create("rect", { width, height, fill: style.getPropertyValue("--surface") }),
    copyWithStyles(drawing),
    text,
  );
  // XML has no way to write control characters, and a name may have any.
  const xml = new XMLSerializer().serializeToString(svg).replace(/[^\P{Cc}\n]|[\ufffe\uffff]/gu, "\ufffd");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([xml], { type: "image/svg+xml" }));
  link.download = "call-graph.svg";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

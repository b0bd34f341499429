// Which part of a laid-out graph is in view, moved by dragging, the wheel and keys.
import { useRef, useState } from "preact/hooks";
import type { Size } from "../parts/useSize";
import type { Layout, Point } from "./layout";

const LEAST_SCALE = 0.1;
const MOST_SCALE = 4;
/** A graph that would need less than this to fit starts on its chosen function instead. */
const LEGIBLE_SCALE = 0.75;
const KEY_STEP = 60;
const LEAST_DRAG = 4;
export const ZOOM_STEP = 1.25;

/** The point is where the graph's origin is on screen. */
interface View extends Point {
  scale: number;
}

function viewOf(layout: Layout, size: Size, leastScale: number): View {
  const scale = Math.max(leastScale, Math.min(1.1, size.width / layout.width, size.height / layout.height));
  const offset = (room: number, extent: number, centre: number): number =>
    extent * scale <= room
      ? (room - extent * scale) / 2
      : Math.min(0, Math.max(room - extent * scale, room / 2 - centre * scale));
  const [chosen] = layout.boxes;
  return { scale, x: offset(size.width, layout.width, chosen.x), y: offset(size.height, layout.height, chosen.y) };
}

export function usePanZoom(layout: Layout, size: Size) {
  const [moved, setMoved] = useState<{ layout: Layout; view: View }>();
  const view = moved?.layout === layout ? moved.view : viewOf(layout, size, LEGIBLE_SCALE);
  const show = (next: View): void => setMoved({ layout, view: next });
  const grab = useRef<{ at: Point; view: View }>(null);

  const fit = (): void => show(viewOf(layout, size, 0));
  const pan = (x: number, y: number): void => show({ ...view, x: view.x + x, y: view.y + y });
  const zoom = (factor: number, { x, y } = { x: size.width / 2, y: size.height / 2 }): void => {
    const scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, view.scale * factor));
    show({ scale, x: x - ((x - view.x) * scale) / view.scale, y: y - ((y - view.y) * scale) / view.scale });
  };
  const keys: Record<string, (() => void) | undefined> = {
    ArrowLeft: () => pan(KEY_STEP, 0),
    ArrowRight: () => pan(-KEY_STEP, 0),
    ArrowUp: () => pan(0, KEY_STEP),
    ArrowDown: () => pan(0, -KEY_STEP),
    "+": () => zoom(ZOOM_STEP),
    "=": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    f: fit,
  };

  const handlers = {
    onPointerDown(event: PointerEvent): void {
      grab.current = { at: { x: event.clientX, y: event.clientY }, view };
    },
    onPointerMove(event: PointerEvent): void {
      if (event.buttons !== 1) grab.current = null;
      if (!grab.current) return;
      const { at, view: start } = grab.current;
      const surface = event.currentTarget as Element;
      const [x, y] = [event.clientX - at.x, event.clientY - at.y];
      // Capturing the pointer also keeps the drag's end from being a click on a box.
      if (Math.hypot(x, y) >= LEAST_DRAG) surface.setPointerCapture(event.pointerId);
      if (surface.hasPointerCapture(event.pointerId)) show({ ...start, x: start.x + x, y: start.y + y });
    },
    onWheel(event: WheelEvent): void {
      event.preventDefault();
      const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
      zoom(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 500)), { x: event.clientX - left, y: event.clientY - top });
    },
    onKeyDown(event: KeyboardEvent): void {
      const action = keys[event.key];
      if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      action();
    },
    /** Brings a box that Tab has reached into view. */
    onFocusIn(event: FocusEvent): void {
      const target = event.target as Element;
      if (target === event.currentTarget || !target.matches(":focus-visible")) return;
      const room = (event.currentTarget as Element).getBoundingClientRect();
      const box = target.getBoundingClientRect();
      pan(
        Math.max(0, room.left - box.left) + Math.min(0, room.right - box.right),
        Math.max(0, room.top - box.top) + Math.min(0, room.bottom - box.bottom),
      );
    },
  };
  return { transform: `translate(${view.x} ${view.y}) scale(${view.scale})`, fit, zoom, handlers };
}

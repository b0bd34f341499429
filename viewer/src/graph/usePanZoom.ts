// Which part of a laid-out graph is in view, moved by dragging, the wheel and keys.
import { useRef, useState } from "preact/hooks";
import type { Size } from "../parts/useSize";
import type { Layout, Point } from "./layout";

const LEAST_SCALE = 0.1;
const MOST_SCALE = 4;
const MOST_FITTED_SCALE = 1.1;
const KEY_STEP = 60;
const LEAST_DRAG = 4;
export const ZOOM_STEP = 1.25;

/** The point is where the graph's origin is on screen. */
interface View extends Point {
  scale: number;
}

function wholeView(layout: Layout, { width, height }: Size): View {
  const scale = Math.min(MOST_FITTED_SCALE, width / layout.width, height / layout.height);
  return { scale, x: (width - layout.width * scale) / 2, y: (height - layout.height * scale) / 2 };
}

export function usePanZoom(layout: Layout, size: Size) {
  const [moved, setMoved] = useState<{ layout: Layout; view: View }>();
  const view = moved?.layout === layout ? moved.view : wholeView(layout, size);
  const show = (next: View): void => setMoved({ layout, view: next });
  const grab = useRef<{ at: Point; view: View }>(null);

  const fit = (): void => setMoved(undefined);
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

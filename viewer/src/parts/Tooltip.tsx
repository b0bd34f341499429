import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  /** The pointer's clientX and clientY. */
  x: number;
  y: number;
  /** A `<strong>` is its heading, and each `<div>` a line. */
  children: ComponentChildren;
}

const GAP = 14;

/** Beside the pointer, and inside the window. */
export function Tooltip({ x, y, children }: Props): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const tip = ref.current;
    if (!tip) return;
    const left = Math.min(x + GAP, innerWidth - tip.offsetWidth - GAP);
    const top = y + GAP + tip.offsetHeight < innerHeight ? y + GAP : y - GAP - tip.offsetHeight;
    tip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
  });
  return (
    <div ref={ref} class="tooltip" role="tooltip">
      {children}
    </div>
  );
}

import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { theme } from "../theme";
import { type Size, useSize } from "./useSize";

export interface Surface extends Size {
  /** Cleared, and scaled so that one unit is a CSS pixel. */
  context: CanvasRenderingContext2D;
  /** The value of a variable of theme.css, such as "--text". */
  style: (variable: string) => string;
}

/**
 * Give `ref` to a canvas whose size CSS sets. It is drawn when `inputs`, its size or the theme change; without `inputs`,
 * at every render.
 */
export function useCanvas(
  draw: (surface: Surface) => void,
  inputs?: unknown[],
): Size & { ref: RefObject<HTMLCanvasElement | null> } {
  const ref = useRef<HTMLCanvasElement>(null);
  const { width, height } = useSize(ref);
  const common = [width, height, theme.value, devicePixelRatio];
  useLayoutEffect(
    () => {
      const canvas = ref.current;
      const context = canvas?.getContext("2d");
      if (!canvas || !context || !width || !height) return;
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      context.scale(canvas.width / width, canvas.height / height);
      const computed = getComputedStyle(canvas);
      draw({ context, width, height, style: (variable) => computed.getPropertyValue(variable).trim() });
    },
    inputs && [...common, ...inputs],
  );
  return { ref, width, height };
}

import type { ComponentChildren, JSX } from "preact";

interface Props {
  title: ComponentChildren;
  /** Quiet text after the title, such as the denominator. */
  detail?: ComponentChildren;
  /** Options, set to the right. */
  children?: ComponentChildren;
}

/** The first child of a `<div class="pane">`, which is a column that fills its parent. */
export function PaneBar({ title, detail, children }: Props): JSX.Element {
  return (
    <div class="pane-bar">
      <h3>{title}</h3>
      <span class="pane-detail">{detail}</span>
      {children}
    </div>
  );
}

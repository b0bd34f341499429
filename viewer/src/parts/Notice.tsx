import type { ComponentChildren, JSX } from "preact";

interface Props {
  /** An estimate or a doubt is a strip above the data. "empty" takes the place of the data. */
  kind: "estimate" | "doubt" | "empty";
  title?: string;
  children?: ComponentChildren;
}

const TITLES = { estimate: "Estimate", doubt: "Doubt", empty: "Nothing to show" };

export function Notice({ kind, title = TITLES[kind], children }: Props): JSX.Element {
  return (
    <div class={`notice ${kind}`} role="note">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

import type { JSX } from "preact";

export function Treemap(): JSX.Element {
  return <div />;
}

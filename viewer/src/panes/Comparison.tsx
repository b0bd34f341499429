import type { JSX } from "preact";

export function Comparison(): JSX.Element {
  return <div />;
}

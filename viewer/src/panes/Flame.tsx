import type { JSX } from "preact";

export function Flame(): JSX.Element {
  return <div />;
}

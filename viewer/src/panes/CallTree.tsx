import type { JSX } from "preact";

export function CallTree(): JSX.Element {
  return <div />;
}

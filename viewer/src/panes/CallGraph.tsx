import type { JSX } from "preact";

export function CallGraph(): JSX.Element {
  return <div />;
}

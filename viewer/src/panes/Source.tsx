import type { JSX } from "preact";

export function Source(): JSX.Element {
  return <div />;
}

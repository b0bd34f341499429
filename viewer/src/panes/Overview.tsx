import type { JSX } from "preact";

export function Overview(): JSX.Element {
  return <div />;
}

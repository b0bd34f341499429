import type { JSX } from "preact";

export function Calls(): JSX.Element {
  return <div />;
}

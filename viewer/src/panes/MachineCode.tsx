import type { JSX } from "preact";

export function MachineCode(): JSX.Element {
  return <div />;
}

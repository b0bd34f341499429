import type { JSX } from "preact";
import { hueOf } from "../format";
import { functionName, objectPath, type Profile } from "../model/profile";
import { shortName, splitScope } from "../names";

/** A short name after its object's colour, whole on hover. Where room is short, its bracketed note and its class give way first. */
export function FunctionName({ profile, id }: { profile: Profile; id: number }): JSX.Element {
  const name = functionName(profile, id);
  const short = shortName(name);
  const note = / \[[^[\]]+\]$/.exec(short)?.[0] ?? "";
  const [scope, rest] = splitScope(short.slice(0, short.length - note.length));
  return (
    <span class="function-name" title={`${name}\n${objectPath(profile, id)}`.trim()}>
      <i class="swatch" style={{ "--hue": hueOf(profile, id) }} />
      {scope && <span class={scope.length > "a::".length ? "scope" : "scope brief"}>{scope}</span>}
      <span>{rest}</span>
      {note && <span class="note">{note}</span>}
    </span>
  );
}

// Work that would be felt in the click that first opens a pane, done just after the first screen.
import { rehearseGraph } from "../panes/CallGraph";
import { rehearseTimeline } from "../panes/Timeline";

const REHEARSALS = [rehearseTimeline, rehearseGraph];
/** Lets the first screen be drawn, and lets a click in between two rehearsals. */
const PAUSE_MILLISECONDS = 50;

export function rehearsePanes([next, ...rest] = REHEARSALS): void {
  if (!next) return;
  setTimeout(() => {
    next();
    rehearsePanes(rest);
  }, PAUSE_MILLISECONDS);
}

import type { JSX } from "preact";
import { formatShare, formatTime } from "../format";
import { type Kind, KINDS, type Split } from "../model/openmp";

/** The words of src/present/openmp_view.c. */
export const KIND_TEXTS: Record<Kind, { title: string; name: string; meaning: string }> = {
  work: { title: "Work", name: "work", meaning: "in the program's own code" },
  overhead: {
    title: "Overhead",
    name: "parallelisation overhead",
    meaning: "forking, joining, handing out loops and tasks",
  },
  imbalance: { title: "Imbalance", name: "load imbalance", meaning: "waiting for a slower thread at a region's end" },
  insufficient: {
    title: "Serial",
    name: "insufficient parallelism",
    meaning: "idle while the master runs serial code",
  },
  barrier: { title: "Barrier", name: "barrier loss", meaning: "at barriers inside a region" },
  sync: { title: "Sync", name: "synchronisation loss", meaning: "at critical sections, locks, ordered and taskwait" },
  other: { title: "Other", name: "other", meaning: "waiting for a processor, or not known" },
};

export function colourOfKind(kind: Kind): { background: string } {
  return { background: `var(--openmp-${kind})` };
}

/** Work, and then each loss. `full` is the time that fills the room. */
export function SplitBar({ split, full = split.total }: { split: Split; full?: number }): JSX.Element {
  return (
    <span class="split-bar" style={{ width: `${(100 * split.total) / full}%` }} aria-hidden>
      {KINDS.filter((kind) => split[kind]).map((kind) => (
        <i
          key={kind}
          title={`${KIND_TEXTS[kind].name}: ${formatTime(split[kind])}, ${formatShare(split[kind], split.total)}`}
          style={{ ...colourOfKind(kind), flexGrow: (1000 * split[kind]) / split.total }}
        />
      ))}
    </span>
  );
}

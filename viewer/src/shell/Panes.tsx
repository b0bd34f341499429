import { computed } from "@preact/signals";
import type { ComponentType, JSX, TargetedKeyboardEvent } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { CallGraph } from "../panes/CallGraph";
import { Calls } from "../panes/Calls";
import { CallTree } from "../panes/CallTree";
import { Comparison } from "../panes/Comparison";
import { Exceptions } from "../panes/Exceptions";
import { Flame } from "../panes/Flame";
import { MachineCode } from "../panes/MachineCode";
import { OpenMp } from "../panes/OpenMp";
import { Overview } from "../panes/Overview";
import { Ranks } from "../panes/Ranks";
import { Source } from "../panes/Source";
import { Timeline } from "../panes/Timeline";
import { Treemap } from "../panes/Treemap";
import { Notice } from "../parts/Notice";
import { baseProfile, pane } from "../state";

interface Tab {
  key: string;
  title: string;
  Pane: ComponentType;
}

const TABS: Tab[] = [
  { key: "overview", title: "Overview", Pane: Overview },
  { key: "calls", title: "Calls", Pane: Calls },
  { key: "source", title: "Source", Pane: Source },
  { key: "code", title: "Machine code", Pane: MachineCode },
  { key: "graph", title: "Graph", Pane: CallGraph },
  { key: "flame", title: "Flame", Pane: Flame },
  { key: "treemap", title: "Treemap", Pane: Treemap },
  { key: "tree", title: "Tree", Pane: CallTree },
  { key: "timeline", title: "Timeline", Pane: Timeline },
  { key: "compare", title: "Compare", Pane: Comparison },
  { key: "ranks", title: "Ranks", Pane: Ranks },
  { key: "fpe", title: "FPE", Pane: Exceptions },
  { key: "openmp", title: "OpenMP", Pane: OpenMp },
];

const openTab = computed(
  () => TABS.find(({ key }) => key === (pane.value || (baseProfile.value && "compare"))) ?? TABS[0],
);

/** The digit 0 is the tenth. */
export function openTabByDigit(digit: number): void {
  pane.go(TABS[(digit + 9) % 10].key);
}

function moveAmongTabs(event: TargetedKeyboardEvent<HTMLElement>): void {
  const step = Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft");
  if (!step || event.altKey || event.metaKey) return;
  const index = (TABS.indexOf(openTab.value) + step + TABS.length) % TABS.length;
  pane.go(TABS[index].key);
  event.currentTarget.querySelectorAll("button")[index].focus();
}

export function Tabs(): JSX.Element {
  return (
    <div class="tabs" role="tablist" onKeyDown={moveAmongTabs}>
      {TABS.map((tab, index) => (
        <button
          key={tab.key}
          role="tab"
          title={index < 10 ? `Key: ${(index + 1) % 10}` : undefined}
          aria-selected={tab === openTab.value}
          tabIndex={tab === openTab.value ? 0 : -1}
          onClick={() => pane.go(tab.key)}
        >
          {tab.title}
        </button>
      ))}
    </div>
  );
}

function Guarded({ Pane }: { Pane: ComponentType }): JSX.Element {
  const [error, retry] = useErrorBoundary(reportError) as [unknown, () => void];
  if (!error) return <Pane />;
  return (
    <Notice kind="empty" title="This pane failed">
      <p>{error instanceof Error ? error.message : "The browser's console has the cause."}</p>
      <button onClick={retry}>Try again</button>
    </Notice>
  );
}

export function OpenPane(): JSX.Element {
  const { key, title, Pane } = openTab.value;
  return (
    <div class="open-pane" role="tabpanel" aria-label={title}>
      <Guarded key={key} Pane={Pane} />
    </div>
  );
}

// Keys that work everywhere, unless a field or a pane takes them first.
import { showsAbsolute } from "../state";
import { toggleTheme } from "../theme";
import { chooseNextEvent, goBack, goForward, showsHelp, toggleInlines } from "./actions";
import { focusFunctionList, focusSearch } from "./FunctionList";
import { openTabByDigit } from "./Panes";

function focusPane(): void {
  const first = (selector: string): HTMLElement | null => document.querySelector(`.open-pane ${selector}`);
  (first('[tabindex="0"]') ?? first("button"))?.focus();
}

export const SHORTCUTS: [key: string, meaning: string, act: () => void][] = [
  ["/", "Find a function", focusSearch],
  ["l", "Go to the function list", focusFunctionList],
  ["p", "Go to the pane", focusPane],
  ["[", "Back", goBack],
  ["]", "Forward", goForward],
  ["e", "Next event", chooseNextEvent],
  ["%", "Percent or absolute", () => showsAbsolute.go(!showsAbsolute.value)],
  ["i", "Inlined functions on or off", toggleInlines],
  ["t", "Light or dark", toggleTheme],
  ["?", "This help", () => (showsHelp.value = !showsHelp.value)],
];

export function handleKey(event: KeyboardEvent): void {
  const isTyping = event.target instanceof HTMLInputElement && !["checkbox", "range"].includes(event.target.type);
  // Many keyboards need AltGr for brackets.
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.defaultPrevented || isTyping || isChord) return;
  const shortcut = SHORTCUTS.find(([key]) => key === event.key);
  if (shortcut) shortcut[2]();
  else if (/^\d$/.test(event.key)) openTabByDigit(Number(event.key));
  else return;
  event.preventDefault();
}

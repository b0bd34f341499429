// Light or dark: the system's choice, unless the user has made one.
import { computed, effect, signal } from "@preact/signals";
import { choiceSetting } from "./address";

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkQuery.matches);
darkQuery.addEventListener("change", () => (systemIsDark.value = darkQuery.matches));

const choice = choiceSetting("theme", ["system", "light", "dark"]);
const systemTheme = computed(() => (systemIsDark.value ? "dark" : "light"));

export const theme = computed(() => (choice.value === "system" ? systemTheme.value : choice.value));

export function toggleTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  choice.adjust(other === systemTheme.value ? "system" : other);
}

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

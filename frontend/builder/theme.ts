import { read, write } from "../shared/storage";

export type Theme = "system" | "light" | "dark";

export const chosenTheme = (): Theme => read("localStorage", "/theme") ?? "system";

export function showTheme(theme: Theme = chosenTheme()): void {
  document.documentElement.dataset.theme = theme;
  write("localStorage", "/theme", theme);
}

import { button } from "./dom";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

// It follows the system until it is pressed.
export function themeSwitch(onChange: () => void): HTMLElement {
  const root = document.documentElement;
  const set = (isDark: boolean): void => {
    root.dataset.theme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light" : "Dark";
  };
  const change = (isDark: boolean): void => {
    set(isDark);
    onChange();
  };
  const toggle = button("", () => change(root.dataset.theme !== "dark"), "Change the colours");
  prefersDark.addEventListener("change", () => change(prefersDark.matches));
  set(prefersDark.matches);
  return toggle;
}

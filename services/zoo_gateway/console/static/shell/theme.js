// Light or dark: the system's choice, until the button overrules it.

const STORED = "zooserve-theme";

export function offerThemes(button) {
  const root = document.documentElement.dataset;
  root.theme = localStorage.getItem(STORED) ?? "";
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.theme || system) === "dark" ? "light" : "dark";
    root.theme = next === system ? "" : next;
    localStorage.setItem(STORED, root.theme);
  });
}

// Shows a call's snippets, to copy.

import { toast } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { button, card } from "../ui/fields.js";
import { curl, python } from "./snippets.js";

const LANGUAGES = new Map([
  ["curl", curl],
  ["Python", python],
]);
let chosen = "curl";

export function codeCard(call) {
  const code = h("pre", { class: "code", tabindex: 0, role: "region", "aria-label": "Snippet" });
  const tabs = [...LANGUAGES.keys()].map((name) => button(name, () => choose(name)));

  function choose(name) {
    chosen = name;
    for (const tab of tabs) tab.ariaPressed = tab.textContent === name;
    fill(code, LANGUAGES.get(name)(call));
  }

  choose(chosen);
  const tools = h(
    "div",
    { class: "row" },
    h("div", { class: "segmented", role: "group", "aria-label": "Language" }, tabs),
    button("Copy", () => copy(code)),
  );
  return card("The same call", tools, code, call.file && fileHint(call.file));
}

/** Browsers keep the clipboard from a page that another machine serves without TLS. */
async function copy(code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
    toast("Copied.");
  } catch {
    getSelection().selectAllChildren(code);
    toast("The snippet is selected: copy it with your keyboard.");
  }
}

function fileHint({ name, url }) {
  const link = h("a", { href: url, download: name }, name);
  return h("p", { class: "muted" }, "Run it in a folder that holds ", link, ".");
}

// Modal dialogs and passing messages. The browser traps the focus, and gives it back.

import { h } from "./dom.js";
import { button, form } from "./fields.js";

const TOAST_MS = 8000;

/** Resolves to whether `action` was chosen. */
export function askDialog({ title, content, action, tone = "primary" }) {
  const cancel = button("Cancel", () => dialog.close());
  const footer = h("footer", {}, cancel, h("button", { class: tone }, action));
  const dialog = open(
    title,
    "",
    form(() => dialog.close("yes"), content, footer),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}

export function showDialog(title, content) {
  const dialog = open(title, "wide", content);
  dialog.firstChild.append(button("Close", () => dialog.close()));
  dialog.firstChild.lastChild.focus();
}

export function toast(text) {
  const node = h("p", { class: "toast" }, text);
  document.getElementById("toasts").replaceChildren(node);
  setTimeout(() => node.remove(), TOAST_MS);
}

function open(title, size, content) {
  const attributes = { class: size, "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog", attributes, h("header", {}, h("h2", {}, title)), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// What stands in for content that is absent, on its way, or refused.

import { key } from "../shell/api.js";
import { askForKey } from "../shell/key-dialog.js";
import { h } from "./dom.js";
import { button } from "./fields.js";

export const emptyState = (title, text, ...extras) =>
  h("div", { class: "state" }, h("h3", {}, title), h("p", { class: "muted" }, text), extras);

export const loadingState = (text) =>
  h(
    "div",
    { class: "state" },
    h("span", { class: "spinner" }),
    h("p", { class: "muted" }, `${text}…`),
  );

export const errorNotice = (error) =>
  h("p", { class: "notice", "data-tone": "bad", role: "alert" }, error.message);

/** For something that is polled: `retry` runs once a key has been entered. */
export function refusedState(error, retry) {
  if (!error.needsKey) return emptyState("Nothing to show", `${error.message} Trying again…`);
  const enter = () => askForKey(error.message).then(retry);
  const unlock = button("Enter a key", enter, { class: "primary" });
  return key.get()
    ? emptyState("This key was refused", error.message, unlock)
    : emptyState("This server needs a key", "Ask whoever runs it for an API key.", unlock);
}

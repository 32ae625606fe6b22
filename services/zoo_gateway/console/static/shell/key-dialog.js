// Asks for a key when the server wants one.

import { askDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/fields.js";
import { key } from "./api.js";

/** Resolves to whether the key was changed. `refusal` is what the server said. */
export async function askForKey(refusal) {
  const input = h("input", {
    type: "password",
    autocomplete: "off",
    pattern: "[ -~]*",
    title: "A key has only ASCII characters",
    required: Boolean(refusal),
  });
  const hint = key.get() && !refusal ? "Leave it empty to forget the key in use." : null;
  const confirmed = await askDialog({
    title: refusal ? "This needs a key" : "API key",
    action: "Use key",
    content: [
      refusal && h("p", { class: "notice" }, refusal),
      field("Key", input, hint),
      h("p", { class: "muted" }, "It is kept for this tab only, and sent to this server alone."),
    ],
  });
  if (confirmed) key.set(input.value.trim());
  return confirmed;
}

/** Runs `action`, and again with a new key for as long as it is refused and one is given. */
export async function withKey(action) {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (!(error.needsKey && (await askForKey(error.message)))) throw error;
    }
  }
}

// One model's form, its answer, how that came about, and the same call as code.

import { call } from "../shell/api.js";
import { withKey } from "../shell/key-dialog.js";
import { fill, h } from "../ui/dom.js";
import { card } from "../ui/fields.js";
import { emptyState, errorNotice } from "../ui/states.js";
import { codeCard } from "./code-card.js";
import { journey } from "./journey.js";
import { taskOf } from "./tasks.js";

/** `chosenVersion()` is empty for the live one. `repeat` asks the last question again. */
export function workbench(info, chosenVersion) {
  const answer = h("div", { class: "answer stack", "aria-live": "polite" });
  const details = h("div", { class: "details" });
  const task = taskOf(info).build(info, ask);
  const result = card("Answer", h("span", { class: "spinner" }), answer);
  let latest, asked;

  /** With no `question`, goes back to the empty state. */
  async function ask(question) {
    const mine = (latest = Symbol());
    asked = question;
    result.ariaBusy = "true";
    const [shown, explained] = await outcome(question).catch((error) => [errorNotice(error)]);
    if (mine !== latest) return;
    result.ariaBusy = "false";
    fill(answer, shown);
    fill(details, explained);
  }

  async function outcome(question) {
    if (!question) return [emptyState("No answer yet", task.hint)];
    if (question instanceof Error) throw question;
    const version = chosenVersion();
    const body = `{${version ? `"version": ${version}, ` : ""}${question.input}}`;
    const explanation = await withKey(() => call(info.name, "explain", body));
    const { note } = explanation.response;
    return [
      [await task.show(explanation), note ? h("p", { class: "notice" }, note) : null],
      [journey(explanation), codeCard({ model: info.name, version, body, file: question.file })],
    ];
  }

  ask();
  const node = h("div", { class: "workbench" }, card("Input", null, task.form), result, details);
  return { node, repeat: () => ask(asked) };
}

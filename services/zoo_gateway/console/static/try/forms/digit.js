// A handwritten character: drawn, picked from samples, or given as a file.

import { h } from "../../ui/dom.js";
import { button } from "../../ui/fields.js";
import { showClassification } from "../classification.js";
import { acceptFiles, chooseButton, dataQuestion, imageQuestion } from "../images.js";
import { drawingPad } from "../pad.js";

export function digitForm(info, ask) {
  const pad = drawingPad((url) => ask(dataQuestion(url)));
  const characters = info.labels.filter((label) => [...label].length === 1);
  const sample = (it) => button(it, () => pad.write(it), { "aria-label": `Write ${it}` });

  async function onFile(file) {
    pad.clear();
    ask(await imageQuestion(file));
  }

  function clear() {
    pad.clear();
    ask();
  }

  acceptFiles(pad.node, onFile);
  const form = h(
    "div",
    { class: "stack" },
    pad.node,
    h("div", { class: "samples", role: "group", "aria-label": "Samples" }, characters.map(sample)),
    h(
      "div",
      { class: "row spread" },
      chooseButton("Choose a file", onFile),
      button("Clear", clear),
    ),
  );
  return { form, hint: "Draw on the pad, or pick a sample below it.", show: showClassification };
}

// Two texts to compare.

import { h } from "../../ui/dom.js";
import { button, field, form } from "../../ui/fields.js";
import { headline } from "../classification.js";

const EXAMPLES = [
  ["Alike", "A man is playing a guitar.", "A guy plays the guitar."],
  ["Unrelated", "A man is playing a guitar.", "Interest rates rose again in March."],
  ["Two languages", "The cat sleeps on the sofa.", "Le chat dort sur le canapé."],
];

export function textForm(_, ask) {
  const [a, b] = EXAMPLES[0].slice(1).map((text) => h("textarea", { rows: 3, dir: "auto" }, text));
  const quoted = (box) => JSON.stringify(box.value.toWellFormed());
  const submit = () => ask({ input: `"text_pair": {"a": ${quoted(a)}, "b": ${quoted(b)}}` });

  function example([label, ...texts]) {
    const use = () => {
      [a.value, b.value] = texts;
      submit();
    };
    return button(label, use, { class: "chip" });
  }

  return {
    form: form(
      submit,
      field("First text", a),
      field("Second text", b),
      h("div", { class: "row", role: "group", "aria-label": "Examples" }, EXAMPLES.map(example)),
      h("button", { class: "primary" }, "Compare"),
    ),
    hint: "Compare two texts to see how close their meanings are.",
    show: ({ response: { score } }) => [
      headline(score.toFixed(3), "cosine similarity"),
      gauge(score),
    ],
  };
}

function gauge(score) {
  const marks = ["−1", "0 unrelated", "1 the same"].map((text) => h("span", {}, text));
  const scale = h("div", { class: "scale", "--share": (score + 1) / 2 });
  return h(
    "div",
    { class: "gauge", "aria-hidden": "true" },
    scale,
    h("div", { class: "x-axis" }, marks),
  );
}

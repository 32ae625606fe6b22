// One row of a table, with a control for each column.

import { h } from "../../ui/dom.js";
import { field, form, options } from "../../ui/fields.js";
import { number } from "../../ui/format.js";
import { headline } from "../classification.js";
import { fittedCurve } from "../curve.js";

export function rowForm(info, ask) {
  const columns = info.columns.map((name, index) => column(name, info.inputs.raw[name], index));
  const curve = fittedCurve(info);
  let row;

  function submit() {
    row = Object.fromEntries(columns.map(({ name, read }) => [name, read()]));
    ask({ input: `"row": ${JSON.stringify(row)}` });
  }

  return {
    form: form(
      submit,
      h(
        "div",
        { class: "columns" },
        columns.map(({ node }) => node),
      ),
      h("button", { class: "primary" }, "Predict"),
    ),
    hint: "Fill in the row to see its prediction.",
    show: async ({ response }) => [
      headline(number(response.prediction), `predicted ${info.target}`),
      await curve(row, response),
    ],
  };
}

function column(name, spec, index) {
  if (spec.dtype !== "string") return numberColumn(name, spec);
  if (spec.choices.length) {
    const select = h("select", {}, options(spec.choices));
    return { name, node: field(name, select), read: () => select.value };
  }
  const list = h("datalist", { id: `suggestions-${index}` }, options(spec.suggestions));
  const input = h("input", { list: list.id, value: spec.suggestions[0] });
  return { name, node: field(name, [input, list]), read: () => input.value };
}

/** An empty box is sent as a gap, which the model fills as it did in training. */
function numberColumn(name, { low, high }) {
  const step = 10 ** Math.floor(Math.log10((high - low || 1) / 100));
  const tidy = (value) => Number((Math.round(value / step) * step).toPrecision(15));
  const value = tidy((low + high) / 2);
  const input = h("input", { type: "number", step: "any", value });
  const range = { min: low, max: high, step: "any", value };
  const slider = h("input", { type: "range", ...range, "aria-label": `Slide ${name}` });
  input.addEventListener("input", () => (slider.value = input.value));
  slider.addEventListener("input", () => (input.value = tidy(slider.value)));
  slider.addEventListener("change", () => slider.form.requestSubmit());
  const hint = `Training saw ${number(low)} to ${number(high)}`;
  return {
    name,
    node: h("div", {}, field(name, input, hint), slider),
    read: () => (input.value ? input.valueAsNumber : null),
  };
}

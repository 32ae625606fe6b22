// Any signature's inputs, as JSON that starts out in the right shape.

import { fill, h } from "../../ui/dom.js";
import { field, form, options } from "../../ui/fields.js";
import { sortedEntries, tensorType } from "../../ui/format.js";

const DEFAULT_SIGNATURE = "serving_default";
const BLANKS = { string: "", bool: false };
// More than this would make the editor crawl.
const MOST_PREFILLED = 200_000;

export function tensorsForm(info, ask) {
  const names = Object.keys(info.inputs).sort();
  const signature = h("select", { onchange: prefill }, options(names));
  const editor = h("textarea", { class: "code", rows: 9, spellcheck: "false" });
  const specs = h("ul", { class: "specs" });

  function prefill() {
    const inputs = sortedEntries(info.inputs[signature.value]);
    editor.value = asObject(inputs.map(([name, spec]) => [name, blank(spec)]));
    const line = ([name, spec]) => h("li", {}, h("b", {}, name), ` ${tensorType(spec)}`);
    fill(specs, inputs.map(line));
  }

  // The text goes as it was typed, since JavaScript would round long integers.
  function submit() {
    try {
      JSON.parse(editor.value);
    } catch (error) {
      return ask(new Error(`The inputs are not JSON: ${error.message}`));
    }
    const name = JSON.stringify(signature.value);
    return ask({ input: `"tensors": {"signature": ${name}, "inputs": ${editor.value.trim()}}` });
  }

  signature.value = names.includes(DEFAULT_SIGNATURE) ? DEFAULT_SIGNATURE : names[0];
  prefill();
  return {
    form: form(
      submit,
      names.length > 1 && field("Signature", signature),
      field("Inputs as JSON", editor),
      specs,
      h("button", { class: "primary" }, "Predict"),
    ),
    hint: "Edit the inputs, and run them to see the outputs.",
    show: ({ response }) => {
      const outputs = asObject(sortedEntries(response.tensors.outputs));
      return h("pre", { class: "code outputs", tabindex: 0 }, outputs);
    },
  };
}

function blank({ dtype, shape, any_rank }) {
  const sizes = any_rank ? [1] : shape.map(Math.abs); // -1, for any size, becomes 1
  if (sizes.reduce((count, size) => count * size, 1) > MOST_PREFILLED) return [];
  return sizes.reduceRight((inner, size) => Array(size).fill(inner), BLANKS[dtype] ?? 0);
}

/** JSON with one tensor to a line. */
function asObject(entries) {
  const line = ([name, value]) => `  ${JSON.stringify(name)}: ${JSON.stringify(value)}`;
  return `{\n${entries.map(line).join(",\n")}\n}`;
}

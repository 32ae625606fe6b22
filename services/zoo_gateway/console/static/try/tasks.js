// Which form a model gets, by the preprocessing that its manifest declares.
//
// `build(info, ask)` returns `{ form, hint, show }`. The form calls `ask({ input, file })` with the
// request's input as JSON text, or `ask(error)`. `show(explanation)` returns the answer's elements.

import { digitForm } from "./forms/digit.js";
import { photoForm } from "./forms/photo.js";
import { rowForm } from "./forms/row.js";
import { tensorsForm } from "./forms/tensors.js";
import { textForm } from "./forms/text.js";

const TASKS = new Map([
  ["digit", { title: "Handwriting", glyph: "7", build: digitForm }],
  ["photo", { title: "Photo classifier", glyph: "◩", build: photoForm }],
  ["text", { title: "Text similarity", glyph: "Aa", build: textForm }],
  ["table", { title: "Regression", glyph: "ƒ", build: rowForm }],
]);
const TENSORS = { title: "Tensors", glyph: "[ ]", build: tensorsForm };

export const taskOf = (info) => TASKS.get(info.preprocessing) ?? TENSORS;

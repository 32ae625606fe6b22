// A classifier's answer: the label, the likeliest classes, and the picture that the model saw.

import { h } from "../ui/dom.js";
import { percent } from "../ui/format.js";

const MOST_CLASSES = 5;

export async function showClassification({ response, seen_image }) {
  const { label, probabilities } = response.classification;
  const ranked = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
  return [
    h(
      "div",
      { class: "verdict" },
      headline(label, `${percent(probabilities[label])} probability`),
      seen_image ? await seenFigure(seen_image) : null,
    ),
    h(
      "ol",
      { class: "bars", "aria-label": "Probabilities" },
      ranked.slice(0, MOST_CLASSES).map(bar),
    ),
  ];
}

export const headline = (value, caption) =>
  h("p", { class: "headline" }, h("output", {}, value), h("span", { class: "muted" }, caption));

async function seenFigure(png) {
  const image = h("img", { src: `data:image/png;base64,${png}`, alt: "What the model saw" });
  await image.decode();
  const { naturalWidth: width, naturalHeight: height } = image;
  image.classList.toggle("coarse", width < 100);
  const caption = h("figcaption", {}, `The model saw ${width} × ${height}`);
  return h("figure", { class: "seen" }, image, caption);
}

function bar([label, probability]) {
  return h(
    "li",
    {},
    h("span", { title: label }, label),
    h("span", { class: "track", "--share": probability }),
    h("b", {}, percent(probability)),
  );
}

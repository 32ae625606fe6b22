// A photo: dropped, pasted or chosen.

import { fill, h } from "../../ui/dom.js";
import { showClassification } from "../classification.js";
import { acceptFiles, chooseButton, imageQuestion } from "../images.js";

export function photoForm(info, ask) {
  const zone = h(
    "div",
    { class: "dropzone" },
    h("strong", {}, "Drop a photo here"),
    h("span", { class: "muted" }, "or paste one from the clipboard"),
  );

  async function onFile(file) {
    fill(zone, h("strong", {}, file.name));
    // The server reads formats that browsers do not, such as HEIC; their name stays as the preview.
    createImageBitmap(file, { resizeWidth: 960, resizeQuality: "high" }).then(preview, () => {});
    ask(await imageQuestion(file));
  }

  function preview(bitmap) {
    const { width, height } = bitmap;
    const canvas = h("canvas", { width, height, role: "img", "aria-label": "Your photo" });
    canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    fill(zone, canvas);
  }

  acceptFiles(zone, onFile);
  const tools = h("div", { class: "row" }, chooseButton("Choose a photo", onFile));
  return {
    form: h("div", { class: "stack" }, zone, tools),
    hint: `Give it a photo to sort into one of ${info.labels.length} classes.`,
    show: showClassification,
  };
}

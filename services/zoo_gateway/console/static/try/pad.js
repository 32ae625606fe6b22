// A square to draw on, with a mouse, a finger or a pen.

import { h } from "../ui/dom.js";

const SIZE = 640;
const PEN = 44;
// Four times MNIST's side keeps the strokes' shape, in a file small enough for a snippet.
const SENT_SIZE = 112;

/** `onDrawn` gets the drawing as a PNG's data URL, whenever the pen lifts. */
export function drawingPad(onDrawn) {
  const attributes = { width: SIZE, height: SIZE, role: "img", "aria-label": "Drawing pad" };
  const canvas = h("canvas", attributes);
  const node = h("div", { class: "pad blank" }, canvas);
  const ink = canvas.getContext("2d");
  Object.assign(ink, { lineWidth: PEN, lineCap: "round", lineJoin: "round" });
  Object.assign(ink, { font: `500 ${SIZE * 0.75}px sans-serif`, textAlign: "center" });
  let last = null;

  function drawTo(event) {
    const ratio = SIZE / canvas.clientWidth;
    const point = [event.offsetX * ratio, event.offsetY * ratio];
    ink.beginPath();
    ink.moveTo(...(last ?? point));
    ink.lineTo(point[0] + 0.1, point[1]); // a tap must leave a dot
    ink.stroke();
    last = point;
  }

  function lift() {
    last = null;
    node.classList.remove("blank");
    onDrawn(onPaper(canvas));
  }

  function clear() {
    ink.clearRect(0, 0, SIZE, SIZE);
    node.classList.add("blank");
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    canvas.setPointerCapture(event.pointerId);
    node.classList.remove("blank");
    drawTo(event);
  });
  canvas.addEventListener("pointermove", (event) => last && event.isPrimary && drawTo(event));
  canvas.addEventListener("lostpointercapture", (event) => last && event.isPrimary && lift());

  function write(character) {
    clear();
    ink.fillText(character, SIZE / 2, SIZE * 0.77);
    lift();
  }

  return { node, clear, write };
}

function onPaper(drawing) {
  const sheet = h("canvas", { width: SENT_SIZE, height: SENT_SIZE });
  const paper = sheet.getContext("2d", { alpha: false });
  Object.assign(paper, { fillStyle: "white", imageSmoothingQuality: "high" });
  paper.fillRect(0, 0, SENT_SIZE, SENT_SIZE);
  paper.drawImage(drawing, 0, 0, SENT_SIZE, SENT_SIZE);
  return sheet.toDataURL("image/png");
}

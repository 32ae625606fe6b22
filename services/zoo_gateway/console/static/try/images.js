// Image files on their way in: chosen, dropped or pasted.

import { h } from "../ui/dom.js";
import { button } from "../ui/fields.js";

// A snippet carries a file of up to this size, and names a larger one.
const INLINE_BYTES = 8000;
// Past this, reading the file would stall the tab before the server could refuse it.
const LARGEST_MB = 100;

let receiver = null;

/** Sends files that are dropped or pasted anywhere to `onFile`, while `zone` is on the page. */
export function acceptFiles(zone, onFile) {
  receiver = { zone, onFile };
}

export function chooseButton(label, onFile) {
  const onchange = () => {
    if (input.files.length) onFile(input.files[0]);
    input.value = ""; // so that the same file can be chosen again
  };
  const input = h("input", { type: "file", accept: "image/*,.heic", hidden: true, onchange });
  return [button(label, () => input.click()), input];
}

/** What to hand to `ask` for an image file, which may be an error. */
export function imageQuestion(file) {
  if (file.size > LARGEST_MB * 1e6) return new Error(`${file.name} is over ${LARGEST_MB} MB.`);
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onerror = () => resolve(new Error(`${file.name} cannot be read.`));
    reader.onload = () => resolve(dataQuestion(reader.result, file));
    // Not with the type that it came with, which would let the snippet's link open it as a page.
    reader.readAsDataURL(file.slice(0, file.size, "application/octet-stream"));
  });
}

export function dataQuestion(url, file) {
  const input = `"image": "${url.split(",")[1] ?? ""}"`;
  return { input, file: file?.size > INLINE_BYTES ? { name: file.name, url } : null };
}

function onTransfer(type, react) {
  document.addEventListener(type, (event) => {
    const transfer = event.dataTransfer ?? event.clipboardData;
    if (!(receiver?.zone.isConnected && transfer.types.includes("Files"))) return;
    event.preventDefault();
    receiver.zone.classList.toggle("dragging", type === "dragover");
    if (react && transfer.files.length) receiver.onFile(transfer.files[0]);
  });
}

for (const type of ["drop", "paste"]) onTransfer(type, true);
for (const type of ["dragover", "dragleave"]) onTransfer(type, false);

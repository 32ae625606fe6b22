// Shows a training report, which anyone who made a version may have written.

import { readReport } from "../shell/api.js";
import { withKey } from "../shell/key-dialog.js";
import { showDialog, toast } from "../ui/dialog.js";
import { h } from "../ui/dom.js";

/**
 * A frame cannot send a key, so the report is fetched here. It goes into the sandboxed frame of
 * `report.html`, whose policy allows a report's inline styles and pictures, and nothing else.
 */
export async function showReport(info) {
  try {
    const html = await withKey(() => readReport(info));
    const onload = () => (frame.contentDocument.querySelector("iframe[sandbox]").srcdoc = html);
    const frame = h("iframe", { src: "console/report.html", title: "Training report", onload });
    showDialog(`${info.name} v${info.version}`, frame);
  } catch (error) {
    toast(error.message);
  }
}

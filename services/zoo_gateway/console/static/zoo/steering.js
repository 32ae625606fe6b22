// Promotes and rolls back one model, once its user has confirmed.

import { call } from "../shell/api.js";
import { withKey } from "../shell/key-dialog.js";
import { refreshModels } from "../shell/models.js";
import { askDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { field } from "../ui/fields.js";
import { errorNotice } from "../ui/states.js";

/** Progress and the outcome are written into `status`. */
export function steering(model, status) {
  async function steer(verb, request) {
    const notice = (tone, ...text) => h("p", { class: "notice", "data-tone": tone }, text);
    fill(status, notice("plain", h("span", { class: "spinner" }), "Waiting for the server…"));
    const shown = await withKey(() => call(model, verb, JSON.stringify(request))).then(
      ({ outcome }) => notice("good", outcome),
      errorNotice,
    );
    fill(status, shown).focus(); // the button that was pressed is about to be replaced
    await refreshModels();
  }

  async function promote(info) {
    const how = await askHow(info);
    if (how) await steer("promote", { version: info.version, ...how });
  }

  async function rollBack(live, onTrial) {
    const effect = onTrial
      ? `This ends the trial of version ${onTrial.version}.`
      : `Version ${live.version} stops serving once the one before it has loaded.`;
    const question = { title: `Roll back ${model}?`, action: "Roll back", tone: "danger" };
    if (await askDialog({ ...question, content: h("p", {}, effect) })) await steer("rollback", {});
  }

  return { promote, rollBack };
}

/** Resolves to the options of a promotion, or to nothing if it is cancelled. */
async function askHow({ name, version, state, reason }) {
  const radio = (checked) => h("input", { type: "radio", name: "how", checked });
  const [live, pinned, canary, shadow] = [true, false, false, false].map(radio);
  const share = h("input", { type: "number", min: 0.01, max: 100, step: "any", value: 10 });
  const force = h("input", { type: "checkbox", required: true });
  const shareField = field("Percent of calls", share);
  const onchange = () => {
    share.required = canary.checked;
    share.disabled = shareField.hidden = !canary.checked;
  };
  onchange();
  const confirmed = await askDialog({
    title: `Promote ${name} v${version}`,
    action: "Promote",
    content: [
      h(
        "div",
        { class: "choices", role: "radiogroup", "aria-label": "Role", onchange },
        choice(live, "Live", "It answers every call."),
        choice(pinned, "Live and pinned", "It answers every call, and newer versions wait."),
        choice(canary, "Canary", "It answers a share, and is stopped if it does worse."),
        choice(shadow, "Shadow", "It gets copies of calls. No caller sees its answers."),
      ),
      shareField,
      state === "held" && choice(force, "Overrule the hold", reason),
    ],
  });
  if (!confirmed) return null;
  const how = { pin: pinned.checked, shadow: shadow.checked, force: force.checked };
  return canary.checked ? { ...how, canary: share.valueAsNumber } : how;
}

const choice = (input, title, text) =>
  h("label", { class: "choice" }, input, h("strong", {}, title), h("small", {}, text));

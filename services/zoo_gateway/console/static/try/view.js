// The view for trying models: a list to choose from, and the chosen one's workbench.

import { byModel, isLive } from "../shell/models.js";
import { placeOf } from "../shell/places.js";
import { fill, h, whenChanged } from "../ui/dom.js";
import { badge, field, pageHeading } from "../ui/fields.js";
import { emptyState, loadingState } from "../ui/states.js";
import { taskOf } from "./tasks.js";
import { workbench } from "./workbench.js";

export function tryView(wanted) {
  const picker = h("nav", { class: "picker", "aria-label": "Models" });
  const heading = h("div");
  const bench = h("div");
  const version = h("select", { onchange: onVersionChosen });
  let known, current;

  const showPicker = whenChanged((entries) => {
    fill(picker, entries.map(pickerEntry));
    // On a narrow screen the list scrolls sideways.
    picker.scrollLeft = picker.querySelector("[aria-current]").offsetLeft - picker.clientWidth / 4;
  });
  const showHeading = whenChanged(({ name, text, numbers }) => {
    const chosen = version.value;
    const choice = (number) => h("option", { value: number, selected: number === chosen }, number);
    fill(version, h("option", { value: "" }, "Live"), numbers.map(choice));
    fill(heading, pageHeading(name, text, numbers.length > 1 && field("Version", version)));
  });
  const showBench = whenChanged((info) => {
    current = info.state === "available" ? workbench(info, () => version.value) : null;
    fill(bench, current?.node ?? unavailable(info));
  });

  function onVersionChosen() {
    update(known);
    current?.repeat();
  }

  function update(versions) {
    known = versions;
    const models = byModel(versions);
    const leading = [...models.values()].map((all) => all.find(isLive) ?? all[0]);
    const lead = leading.find((it) => it.name === wanted) ?? firstToShow(leading);
    if (lead.state === "available") wanted ??= lead.name;
    const serving = models.get(lead.name).filter((it) => it.state === "available");
    showPicker(leading.map((it) => [it.name, taskOf(it), it.state, it === lead]));
    showHeading({
      name: lead.name,
      text: subtitle(lead),
      numbers: serving.map((it) => it.version),
    });
    const info = serving.find((it) => it.version === version.value) ?? lead;
    showBench(whatFormsUse(info));
  }

  return { node: h("div", { class: "try" }, picker, h("div", {}, heading, bench)), update };
}

function firstToShow(leading) {
  const serving = leading.filter((it) => it.state === "available");
  return serving.find((it) => it.preprocessing === "digit") ?? serving[0] ?? leading[0];
}

/** Without the parts that a rollout changes, so that a form outlasts one. */
function whatFormsUse({ name, state, reason, preprocessing, labels, target, columns, signatures }) {
  const described = Object.entries(signatures).map(([key, { inputs }]) => [key, inputs]);
  const inputs = Object.fromEntries(described);
  return { name, state, reason, preprocessing, labels, target, columns, inputs };
}

const subtitle = (info) => [taskOf(info).title, info.architecture].filter(Boolean).join(" · ");

function pickerEntry([name, task, state, isChosen]) {
  return h(
    "a",
    { href: placeOf("try", name), "aria-current": isChosen && "true" },
    h("span", { class: "glyph", "aria-hidden": "true" }, task.glyph),
    h("strong", {}, name),
    state === "available" ? h("small", {}, task.title) : badge(state, "warn"),
  );
}

function unavailable({ name, state, reason }) {
  const content =
    state === "loading"
      ? loadingState(`Loading ${name}`)
      : emptyState("No version is serving", reason || `The newest one is ${state}.`);
  return h("div", { class: "card" }, content);
}

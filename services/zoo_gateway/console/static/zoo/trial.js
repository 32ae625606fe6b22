// What a canary or a shadow has shown beside the live version.

import { h } from "../ui/dom.js";
import { facts } from "../ui/fields.js";
import { duration, number, percent } from "../ui/format.js";

export function trialPanel({ version, roles, trial }) {
  const isShadow = roles.includes("shadow");
  const milliseconds = (value) => (value ? duration(value / 1e3) : "–");
  const latency = (name) => [
    name,
    [
      milliseconds(trial.candidate[`${name}_ms`]),
      h("small", {}, `live ${milliseconds(trial.live[`${name}_ms`])}`),
    ],
  ];
  const disagreeing = trial.compared ? percent(trial.disagreements / trial.compared) : "–";
  const comparison = [
    ["Disagree", [disagreeing, h("small", {}, `of ${number(trial.compared)} compared`)]],
    ["Shed", number(trial.shed)],
  ];
  const title = `${isShadow ? "Shadow" : "Canary"} results for v${version}`;
  return h(
    "section",
    { class: "trial", "aria-label": title },
    h("h3", {}, title),
    facts([
      ["Calls", number(trial.calls)],
      ["Errors", number(trial.errors)],
      ...(isShadow ? comparison : []),
      latency("p50"),
      latency("p99"),
    ]),
  );
}

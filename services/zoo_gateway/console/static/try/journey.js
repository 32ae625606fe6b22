// How an answer came about: who gave it, and where the time went.

import { h } from "../ui/dom.js";
import { badge, card, facts } from "../ui/fields.js";
import { duration } from "../ui/format.js";

const STAGES = ["cache", "preprocess", "queue", "engine"];
const CACHE_HITS = new Map([
  ["memory", "Hit in memory"],
  ["redis", "Hit in Redis"],
  ["shared", "Shared a call"],
]);
const SITES = new Map([
  ["edge", "Edge"],
  ["cloud", "Cloud"],
]);

export function journey({ response, seconds, stage_seconds }) {
  const hit = CACHE_HITS.get(response.cache);
  return card(
    "This call",
    null,
    facts([
      ["Server time", duration(seconds)],
      ["Version", response.version],
      ["Cache", hit ? badge(hit, "good") : response.cache === "miss" ? "Miss" : "Off"],
      ["Answered by", SITES.get(response.answered_by) ?? "This server"],
    ]),
    stages(stage_seconds, seconds),
  );
}

function stages(spent, total) {
  const passed = STAGES.filter((name) => name in spent).map((name) => [name, spent[name]]);
  const rest = total - passed.reduce((sum, [, seconds]) => sum + seconds, 0);
  if (rest > 0) passed.push(["other", rest]);
  const segment = ([name, seconds]) =>
    h("span", { "data-stage": name, "--share": seconds / total });
  const entry = ([name, seconds]) =>
    h("li", { "data-stage": name }, name, h("b", {}, duration(seconds)));
  return [
    h("div", { class: "stage-bar" }, passed.map(segment)),
    h("ul", { class: "stages", "aria-label": "Time by stage" }, passed.map(entry)),
  ];
}

// One version: its standing, engine and metrics, and the details of its signatures.

import { isLive, isRelayed } from "../shell/models.js";
import { h } from "../ui/dom.js";
import { badge, button, facts } from "../ui/fields.js";
import { engineName, number, sortedEntries, tensorType } from "../ui/format.js";
import { showReport } from "./report.js";

const TONES = {
  available: "good",
  loading: "warn",
  unloading: "warn",
  held: "warn",
  failed: "bad",
};
const OPTIMISATIONS = ["compiling", "batching", "caching"];

/** `promote` is false where there is no other version to take the place of. */
export function versionRow(info, promote) {
  const signatures = sortedEntries(info.signatures);
  const main = info.signatures.serving_default ?? signatures[0]?.[1];
  return h(
    "li",
    { class: "version", "aria-label": `Version ${info.version}` },
    h(
      "div",
      { class: "standing" },
      h("h3", {}, `v${info.version}`),
      h("span", { class: "badge dotted", "data-tone": TONES[info.state] }, info.state),
      info.roles.map((role) => badge(role, role === "live" ? "accent" : "info")),
    ),
    facts([
      ...(main ? [["Engine", engine(main)]] : []),
      ...info.metrics.slice(0, 3).map(({ name, value }) => [name, number(value)]),
    ]),
    h(
      "div",
      { class: "row actions" },
      info.has_report && !isRelayed(info) && button("Report", () => showReport(info)),
      promote &&
        canBePromoted(info) &&
        button("Promote", () => promote(info), { class: "primary" }),
    ),
    info.reason ? h("p", { class: "reason" }, info.reason) : null,
    main && details(info, signatures),
  );
}

const canBePromoted = (info) => !(isLive(info) || isRelayed(info) || info.state === "failed");

function engine({ engine: name, speedup }) {
  const gain = speedup > 0 && h("small", {}, `${speedup.toFixed(1)}× TensorFlow's speed`);
  return [engineName(name), gain];
}

function details({ metrics }, signatures) {
  return h(
    "details",
    {},
    h("summary", {}, "Signatures and metrics"),
    h("div", { class: "signatures" }, signatures.map(signature)),
    metrics.length > 0 && facts(metrics.map(({ name, value }) => [name, number(value)])),
  );
}

function signature([name, described]) {
  const tensors = (side) =>
    sortedEntries(described[`${side}s`]).map(([key, spec]) => [
      side,
      `${key}: ${tensorType(spec)}`,
    ]);
  const choice = (kind) => [
    kind,
    `${described[kind].on ? "on" : "off"}: ${described[kind].reason}`,
  ];
  const lines = [...tensors("input"), ...tensors("output"), ...OPTIMISATIONS.map(choice)];
  return h(
    "section",
    {},
    h("h4", {}, name),
    h(
      "dl",
      {},
      lines.map(([term, text]) => [h("dt", {}, term), h("dd", {}, text)]),
    ),
  );
}

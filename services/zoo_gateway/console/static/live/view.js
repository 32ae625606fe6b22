// Live charts of calls, latency, cache hits and batch size.

import { byModel } from "../shell/models.js";
import { chart } from "../ui/chart.js";
import { fill, h, whenChanged } from "../ui/dom.js";
import { card, field, options, pageHeading } from "../ui/fields.js";
import { duration, percent, rough } from "../ui/format.js";
import { emptyState, loadingState, refusedState } from "../ui/states.js";
import { history, watchHistory, WINDOW_SECONDS } from "./history.js";

// The charts widen as readings gather.
const SPANS = [20, 60];
// `least` is the least that the axis reaches, so that a quiet chart still has a scale.
const PANELS = [
  { title: "Throughput", lines: { calls: "calls/s", errors: "errors/s" }, format: rough, least: 4 },
  { title: "Latency", lines: { p50: "p50", p99: "p99" }, format: duration, least: 1e-3 },
  { title: "Cache", lines: { hits: "hit rate" }, format: percent, least: 1 },
  { title: "Batch size", lines: { batch: "calls per batch" }, format: rough, least: 4 },
];

export function liveView() {
  const model = h("select", { onchange: render });
  const body = h("div", { class: "stack" });
  const showRefusal = whenChanged((error) => error && fill(body, refusal(history.error)));

  function render() {
    if (!body.isConnected) return;
    showRefusal(history.error?.message ?? null);
    if (history.error) return;
    const own = ({ time, all, models }) => ({
      time,
      ...(model.value ? models.get(model.value) : all),
    });
    const points = history.points.map(own);
    fill(body, points.length ? panels(points) : loadingState("Taking the first readings"));
  }

  const showModels = whenChanged((names) => {
    const chosen = model.value;
    fill(model, h("option", { value: "" }, "All models"), options(names));
    model.value = names.includes(chosen) ? chosen : "";
    render();
  });

  watchHistory(render);
  const text = "This server's recent calls.";
  return {
    node: h("div", {}, pageHeading("Live", text, field("Model", model)), body),
    update: (versions) => showModels([...byModel(versions).keys()]),
  };
}

function refusal(error) {
  if (error.status !== 404) return refusedState(error, () => {});
  return emptyState("No metrics", "This server was started without /metrics.");
}

function panels(points) {
  const isIdle = !points.some(({ calls }) => calls);
  const hint = "No calls yet. Try a model, or send some load with zooserve loadtest.";
  return [
    isIdle && h("p", { class: "notice", "data-tone": "plain" }, hint),
    h(
      "div",
      { class: "panels" },
      PANELS.map((it) => panel(it, points)),
    ),
  ];
}

function panel({ title, lines, format, least }, points) {
  const now = points.at(-1);
  const span = SPANS.find((it) => it >= now.time - points[0].time) ?? WINDOW_SECONDS;
  const reading = ([name, label], index) =>
    h(
      "p",
      { class: `reading series-${index}` },
      h("b", {}, Number.isFinite(now[name]) ? format(now[name]) : "–"),
      h("span", {}, label),
    );
  return card(
    title,
    null,
    h("div", { class: "readings" }, Object.entries(lines).map(reading)),
    chart({
      description: `${title} over the last ${span} seconds`,
      lines: Object.keys(lines).map((name) => points.map((it) => [it.time, it[name]])),
      x: {
        low: now.time - span,
        high: now.time,
        labels: [`${span} s ago`, `${span / 2} s ago`, "now"],
      },
      y: { format: (value) => (value ? format(value) : "0"), values: [0, least] },
    }),
  );
}

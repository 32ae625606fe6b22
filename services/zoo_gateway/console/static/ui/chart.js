// A line chart. The plot stretches with the page, and its labels are ordinary text.

import { h, svg } from "./dom.js";

const STEPS = [1, 2, 2.5, 5, 10];
const INTERVALS = 4;

/**
 * `lines` holds lists of `[x, y]`, with a gap where `y` is not finite. `x` is `{ low, high, labels }`,
 * and `y` is `{ format }`, with any `values` that the axis must cover. A `mark` is one point to
 * stress, and a `band` is a range of x to shade.
 */
export function chart({ description, lines, x, y, mark, band }) {
  const values = [...lines.flat().map(([, value]) => value), ...y.values];
  const ticks = roundTicks(values.filter(Number.isFinite));
  const across = scale(x.low, x.high);
  const down = scale(ticks.at(-1), ticks[0]);
  const place = ([a, b]) => `${across(a)} ${down(b)}`;
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    band && svg("path", { class: "band", d: `M${across(band[0])} 0V100H${across(band[1])}V0z` }),
    svg("path", { class: "grid", d: ticks.map((tick) => `M0 ${down(tick)}H100`).join("") }),
    lines.map((line, index) =>
      svg("path", { class: `line series-${index}`, d: trace(line, place) }),
    ),
    mark && ["halo", "mark"].map((part) => svg("path", { class: part, d: `M${place(mark)}h0` })),
  );
  const axis = (name, labels) =>
    h(
      "div",
      { class: name },
      labels.map((it) => h("span", {}, it)),
    );
  return h(
    "div",
    { class: "chart", role: "img", "aria-label": description },
    axis(
      "y-axis",
      ticks.map((tick) => y.format(tick)),
    ),
    plot,
    axis("x-axis", x.labels),
  );
}

const scale = (from, to) => (value) => ((100 * (value - from)) / (to - from)).toFixed(2);

/** A point between two gaps is a line of no length, which its round caps make a dot. */
function trace(points, place) {
  const isDrawn = (index) => Number.isFinite(points[index]?.[1]);
  const step = (point, index) => (isDrawn(index - 1) ? `L${place(point)}` : `M${place(point)}h0`);
  return points.map((point, index) => (isDrawn(index) ? step(point, index) : "")).join("");
}

function roundTicks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const least = (high - low || Math.abs(high) || 1) / INTERVALS;
  const unit = 10 ** Math.floor(Math.log10(least));
  const step = unit * STEPS.find((it) => it * unit >= least);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

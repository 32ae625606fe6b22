// The prediction as one column varies and the others stay, from a single batched call.

import { call } from "../shell/api.js";
import { chart } from "../ui/chart.js";
import { fill, h } from "../ui/dom.js";
import { field, options } from "../ui/fields.js";
import { number } from "../ui/format.js";
import { errorNotice } from "../ui/states.js";

const POINTS = 65;

/** Returns a function of a row and its response, which remembers the column that was chosen. */
export function fittedCurve(info) {
  const specs = info.inputs.raw;
  const varying = info.columns.filter((name) => specs[name].low < specs[name].high);
  let along = varying[0];

  return async (row, response) => {
    if (!varying.length) return null;
    const plot = h("div");
    const draw = async () => fill(plot, await curve(info, along, row, response).catch(errorNotice));
    const select = h("select", {}, options(varying));
    select.value = along;
    select.addEventListener("change", () => {
      along = select.value;
      draw();
    });
    return [await draw(), varying.length > 1 && field("Curve along", select)];
  };
}

async function curve(info, along, row, { version, prediction, answered_by }) {
  const trained = info.inputs.raw[along];
  const value = row[along];
  const low = Math.min(trained.low, value ?? Infinity);
  const high = Math.max(trained.high, value ?? -Infinity);
  const xs = Array.from({ length: POINTS }, (_, i) => low + ((high - low) * i) / (POINTS - 1));
  const cells = (name) => (name === along ? xs : xs.map(() => row[name] ?? ""));
  const inputs = Object.fromEntries(info.columns.map((name) => [name, cells(name)]));
  // The version that answered draws the curve, but a cloud's numbers mean nothing to this server.
  const choice = answered_by === "cloud" ? {} : { version };
  const body = JSON.stringify({ ...choice, tensors: { signature: "raw", inputs } });
  const ys = (await call(info.name, "predict", body)).tensors.outputs.prediction;
  return h(
    "figure",
    {},
    chart({
      description: `Fitted curve of ${info.target} against ${along}`,
      lines: [xs.map((x, index) => [x, ys[index]])],
      x: { low, high, labels: [low, (low + high) / 2, high].map((it) => number(it)) },
      y: { format: number, values: [prediction] },
      mark: value !== null && [value, prediction],
      band: [trained.low, trained.high],
    }),
    h("figcaption", {}, `${info.target} against ${along}. The range seen in training is shaded.`),
  );
}

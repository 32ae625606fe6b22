// The last minutes of the server's figures. Reading starts when the charts are first opened.

import { readMetrics } from "../shell/api.js";
import { poll } from "../shell/polling.js";
import { parseSamples } from "./exposition.js";
import { figures, growth } from "./rates.js";

export const WINDOW_SECONDS = 120;
const POLL_MS = 1000;

/** Each point is `{ time, all, models }`: the figures in all, and by model. */
export const history = { points: [], error: null };
let previous = null;
let onNews = null;

/** There is one listener at a time. */
export function watchHistory(listener) {
  if (!onNews) poll(read, POLL_MS);
  onNews = listener;
}

async function read() {
  try {
    record(parseSamples(await readMetrics()), performance.now() / 1e3);
    history.error = null;
  } catch (error) {
    [history.error, previous] = [error, null];
  }
  onNews();
}

function record(samples, time) {
  const grown = previous && growth(previous.samples, samples);
  const hasRestarted = grown?.some(({ name, value }) => name.endsWith("_total") && value < 0);
  const recent = history.points.filter((point) => point.time > time - WINDOW_SECONDS);
  if (grown && !hasRestarted) recent.push(point(grown, time - previous.time, time));
  else if (recent.length) recent.push({ time, all: {}, models: new Map() }); // a gap in each line
  history.points = recent;
  previous = { samples, time };
}

function point(grown, seconds, time) {
  const groups = [...Map.groupBy(grown, ({ labels }) => labels.model)];
  const models = new Map(groups.map(([model, own]) => [model, figures(own, seconds)]));
  return { time, all: figures(grown, seconds), models };
}

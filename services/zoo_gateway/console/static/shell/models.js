// The server's list of models, as last heard.

import { listModels } from "./api.js";
import { poll } from "./polling.js";

const POLL_MS = 2000;

/** `versions` outlasts an outage, so that the page keeps what its user has entered. */
export const models = { versions: null, error: null };
let onNews;

export function watchModels(listener) {
  onNews = listener;
  poll(refreshModels, POLL_MS);
}

export async function refreshModels() {
  try {
    Object.assign(models, { versions: await listModels(), error: null });
  } catch (error) {
    Object.assign(models, { versions: error.needsKey ? null : models.versions, error });
  }
  onNews();
}

/** A map from each model's name to its versions, newest first. */
export const byModel = (versions) => Map.groupBy(versions, (info) => info.name);

export const isLive = (info) => info.roles.includes("live");

/** An edge server passes such a model's calls on. Its zoo and its reports are the cloud's. */
export const isRelayed = (info) => info.roles.includes("in the cloud");

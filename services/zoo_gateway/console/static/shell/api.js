// The server's public routes. Paths are relative, so the console also works under a proxy's prefix.

const KEY = "zooserve-key";
const READ_TIMEOUT_MS = 10_000;

/** Session storage lasts as long as the tab, and no other tab reads it. */
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => (value ? sessionStorage.setItem(KEY, value) : sessionStorage.removeItem(KEY)),
};

export class ApiError extends Error {
  /** A `status` of 0 means that nothing answered. */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.needsKey = status === 401 || status === 403;
  }
}

export const modelPath = (model) => `zoo/v1/models/${encodeURIComponent(model)}`;

export const listModels = async () => JSON.parse(await get("zoo/v1/models")).models;
export const listVersions = async (model) => JSON.parse(await get(modelPath(model))).models;
export const readReport = (info) => get(`${modelPath(info.name)}/versions/${info.version}/report`);
export const readMetrics = () => get("metrics");

/** `verb` is predict, explain, promote or rollback, and `body` is JSON text. */
export async function call(model, verb, body) {
  const headers = { "content-type": "application/json" };
  return JSON.parse(await send(`${modelPath(model)}:${verb}`, { method: "POST", headers, body }));
}

function get(path) {
  return send(path, { headers: {}, signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
}

async function send(path, options) {
  if (key.get()) options.headers.authorization = `Bearer ${key.get()}`;
  let response, text;
  try {
    response = await fetch(path, { cache: "no-store", ...options });
    text = await response.text();
  } catch {
    throw new ApiError("The server does not answer.", 0);
  }
  if (response.ok) return text;
  const isOurs = response.headers.get("content-type") === "application/json";
  const cause = isOurs && JSON.parse(text).error;
  throw new ApiError(
    cause || `The server answered with status ${response.status}.`,
    response.status,
  );
}

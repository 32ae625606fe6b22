// Numbers and descriptions in words.

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const precise = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
const share = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

export const number = precise.format;
export const rough = significant.format;
export const percent = share.format;

export function duration(seconds) {
  if (seconds >= 1) return `${rough(seconds)} s`;
  return seconds >= 1e-3 ? `${rough(seconds * 1e3)} ms` : `${rough(seconds * 1e6)} µs`;
}

export function tensorType({ dtype, shape, any_rank }) {
  const sizes = shape.map((size) => (size < 0 ? "n" : size));
  return `${dtype} [${any_rank ? "any shape" : sizes.join(", ")}]`;
}

export const engineName = (engine) =>
  engine.replace("litert-", "LiteRT ").replace("tensorflow", "TensorFlow");

export const sortedEntries = (map) => Object.entries(map).sort(([a], [b]) => a.localeCompare(b));

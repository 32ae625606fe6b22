// Reads Prometheus's text format.

const SAMPLE = /^(zooserve_\w+)\{(.*)\} (\S+)$/gm;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g;

/** zooserve's own samples, each as `{ name, labels, value }`, by a key that names its series. */
export function parseSamples(text) {
  const samples = new Map();
  for (const [, name, labelled, value] of text.matchAll(SAMPLE)) {
    const pairs = [...labelled.matchAll(LABEL)].map(([, key, it]) => [key, unescaped(it)]);
    const sample = { name, labels: Object.fromEntries(pairs), value: Number(value) };
    samples.set(`${name}{${labelled}}`, sample);
  }
  return samples;
}

const unescaped = (text) => text.replace(/\\(.)/g, (_, it) => (it === "n" ? "\n" : it));

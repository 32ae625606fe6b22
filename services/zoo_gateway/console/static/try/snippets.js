// A call as curl and as Python. A key is named by its environment variable, and never written out.

import { key, modelPath } from "../shell/api.js";

const KEY_VARIABLE = "ZOOSERVE_API_KEY";
const PYTHON_WORDS = { true: "True", false: "False", null: "None" };
const JSON_STRING_OR_WORD = /"[^"\\]*(?:\\.[^"\\]*)*"|true|false|null/g;
// JSON allows these inside a string, but a terminal may act on them.
const UNPRINTABLE = /[\u007f-\u009f\u2028-\u202e]/g;

/** `body` is JSON text. With a `file`, the snippet uploads that from the working folder instead. */
export function curl(call) {
  const lines = [`curl ${shellQuote(address(call))}`];
  if (key.get()) lines.push(`-H "authorization: Bearer $${KEY_VARIABLE}"`);
  // In a quoted here-document the shell expands nothing, and no limit on arguments applies.
  const json = `@- <<'JSON'\n${printable(call.body)}\nJSON`;
  lines.push(`--data-binary ${call.file ? shellQuote(`@./${call.file.name}`) : json}`);
  return `${lines.join(" \\\n  ")}\n`;
}

export function python(call) {
  const data = call.file
    ? `Path(${pythonLiteral(JSON.stringify(call.file.name))}).read_bytes()`
    : `json.dumps(${pythonLiteral(call.body)}).encode()`;
  const header = `"Bearer " + os.environ["${KEY_VARIABLE}"]`;
  const lines = [
    "import json",
    key.get() && "import os",
    call.file && "from pathlib import Path",
    "from urllib.request import Request, urlopen\n",
    `url = ${JSON.stringify(address(call))}`,
    `request = Request(url, ${data})`,
    key.get() && `request.add_header("authorization", ${header})`,
    "print(json.load(urlopen(request)))\n",
  ];
  return lines.filter(Boolean).join("\n");
}

function address({ model, version, file }) {
  const chosen = `${encodeURIComponent(model)}${version ? `/versions/${version}` : ""}`;
  const path = file ? `v1/models/${chosen}:upload` : `${modelPath(model)}:predict`;
  const url = new URL(path, location.href);
  return url.origin + url.pathname;
}

const shellQuote = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function printable(json) {
  const escape = (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(UNPRINTABLE, escape).replaceAll("\t", " ");
}

/** Numbers stay as they were typed, since JavaScript would round the long ones. */
function pythonLiteral(json) {
  const translate = (token) => PYTHON_WORDS[token] ?? JSON.stringify(JSON.parse(token));
  return printable(json.replace(JSON_STRING_OR_WORD, translate));
}

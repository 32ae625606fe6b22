// Builds elements. A string always becomes text, never markup.

/** `h("a", { href, onclick }, ...children)`. Attributes and children that are absent are skipped. */
export const h = (tag, ...rest) => build(document.createElement(tag), ...rest);

export const svg = (tag, ...rest) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return node;
}

/** Wraps `render` so that it runs only when its argument differs, which spares focus and input. */
export function whenChanged(render) {
  let last;
  return (value) => {
    const text = JSON.stringify(value, sortKeys);
    if (text !== last) render(value);
    last = text;
  };
}

function build(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (isPresent(value)) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

// The server writes a map's entries in no fixed order.
function sortKeys(_, value) {
  const isMap = value && typeof value === "object" && !Array.isArray(value);
  return isMap ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : value;
}

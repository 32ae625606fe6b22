// Labelled controls, and the other small parts that the views share.

import { h } from "./dom.js";

export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const options = (values) => values.map((value) => h("option", { value }, value));

export const badge = (text, tone) => h("span", { class: "badge", "data-tone": tone }, text);

/** `pairs` holds `[name, value]`. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

export const card = (title, tools, ...content) =>
  h("section", { class: "card" }, h("header", {}, h("h2", {}, title), tools), content);

export const pageHeading = (title, text, tools) =>
  h(
    "div",
    { class: "page-heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, text)),
    tools,
  );

/** A form that calls `onsubmit` in place of leaving the page. */
export function form(onsubmit, ...content) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return h("form", { class: "stack", onsubmit: submit }, content);
}

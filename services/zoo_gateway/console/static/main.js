// Chooses the view from the address, and keeps it in step with the server's list of models.

import { liveView } from "./live/view.js";
import { showConnection } from "./shell/connection.js";
import { askForKey } from "./shell/key-dialog.js";
import { models, refreshModels, watchModels } from "./shell/models.js";
import { currentPlace } from "./shell/places.js";
import { offerThemes } from "./shell/theme.js";
import { tryView } from "./try/view.js";
import { h } from "./ui/dom.js";
import { emptyState, loadingState, refusedState } from "./ui/states.js";
import { zooView } from "./zoo/view.js";

// A view is a function of a model's name that returns `{ node, update(versions) }`.
const VIEWS = new Map([
  ["try", tryView],
  ["zoo", zooView],
  ["live", liveView],
]);

const main = document.getElementById("view");
let view;
let standIn;

function navigate() {
  const place = currentPlace();
  const name = VIEWS.has(place.view) ? place.view : "try";
  for (const link of document.querySelectorAll("#views a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  const focusWasInView = main.contains(document.activeElement);
  view = VIEWS.get(name)(place.model);
  render();
  if (focusWasInView) main.querySelector("[aria-current]")?.focus();
}

function render() {
  const { versions, error } = models;
  showConnection(models);
  if (versions?.length) {
    standIn = undefined;
    if (!view.node.isConnected) main.replaceChildren(view.node);
    view.update(versions);
    return;
  }
  const situation = error?.message ?? (versions ? "empty" : "loading");
  if (situation !== standIn) main.replaceChildren(withoutModels(versions, error));
  standIn = situation;
}

function withoutModels(versions, error) {
  if (error) return refusedState(error, refreshModels);
  if (!versions) return loadingState("Reading the zoo");
  return emptyState(
    "The zoo is empty",
    "Add the starter models, or one of your own. They appear here as they load.",
    h("pre", { class: "code" }, "zooserve init\nzooserve import PATH"),
  );
}

offerThemes(document.getElementById("theme"));
document.getElementById("key").addEventListener("click", () => askForKey().then(refreshModels));
addEventListener("hashchange", navigate);
navigate();
watchModels(render);

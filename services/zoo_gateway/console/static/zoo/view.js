// The zoo: every model, with its versions and any trial that runs.

import { listVersions } from "../shell/api.js";
import { byModel, isLive, isRelayed } from "../shell/models.js";
import { placeOf } from "../shell/places.js";
import { fill, h, whenChanged } from "../ui/dom.js";
import { button, card, pageHeading } from "../ui/fields.js";
import { errorNotice } from "../ui/states.js";
import { steering } from "./steering.js";
import { trialPanel } from "./trial.js";
import { versionRow } from "./version.js";

export function zooView() {
  const list = h("div", { class: "stack" });
  const cards = new Map();
  const showCards = whenChanged((names) =>
    fill(
      list,
      names.map((name) => cards.get(name).node),
    ),
  );

  function update(versions) {
    const models = byModel(versions);
    for (const [name, seen] of models) {
      if (!cards.has(name)) cards.set(name, modelCard(name));
      cards.get(name).update(seen);
    }
    showCards([...models.keys()]);
  }

  const heading = pageHeading("Zoo", "Every version, and which calls it gets.");
  return { node: h("div", {}, heading, list), update };
}

function modelCard(name) {
  const [tools, rows, trial] = [
    h("div", { class: "row" }),
    h("ul", { class: "versions" }),
    h("div"),
  ];
  const status = h("div", { class: "status", tabindex: -1 });
  const steer = steering(name, status);
  const node = card(name, tools, status, rows, trial);
  node.classList.add("model");
  node.ariaLabel = name;
  let latest;

  // Reading the zoo itself may mean listing a bucket, so it waits for news from the server.
  const showVersions = whenChanged(async (seen) => {
    const mine = (latest = Symbol());
    const versions = await listVersions(name).catch((error) => {
      fill(status, errorNotice(error));
      return seen;
    });
    if (mine !== latest) return;
    fill(
      rows,
      versions.map((info) => versionRow(info, versions.length > 1 && steer.promote)),
    );
    const live = versions.find(isLive);
    const onTrial = versions.find((info) => info.trial);
    const canGoBack = onTrial || versions.some((it) => Number(it.version) < Number(live?.version));
    fill(
      tools,
      canGoBack &&
        !versions.some(isRelayed) &&
        button("Roll back", () => steer.rollBack(live, onTrial)),
      live && h("a", { class: "button", href: placeOf("try", name) }, "Try it"),
    );
  });
  const showTrial = whenChanged((info) => fill(trial, info && trialPanel(info)));

  function update(seen) {
    showVersions(seen.map(({ trial: _, ...steady }) => steady));
    showTrial(seen.find((info) => info.trial) ?? null);
  }

  return { node, update };
}

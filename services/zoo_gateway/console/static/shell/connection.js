// Says whether the server answers.

const badge = document.getElementById("connection");
const outage = document.getElementById("outage");

export function showConnection({ versions, error }) {
  const [text, tone] = standing(versions, error);
  if (badge.textContent === text) return; // a screen reader would say it again
  badge.textContent = text;
  badge.dataset.tone = tone;
  outage.hidden = !(error && versions?.length);
  outage.textContent = error ? `${error.message} This is what it last said. Trying again…` : "";
}

function standing(versions, error) {
  if (error) return error.needsKey ? ["Locked", "warn"] : ["Offline", "bad"];
  return versions ? ["Connected", "good"] : ["Connecting", "plain"];
}

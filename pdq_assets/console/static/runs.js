// The margin's line on runs. It is kept current while the page is in view.
import { element, send, showError } from "./console.js";

const POLL_MILLISECONDS = 4000;
const WORDS = {
  running: "A run is going…",
  due: "A run is about to start…",
  unfinished: "The last run did not finish",
  edited: "Edits are waiting for a run",
  never: "Nothing has run yet",
};

const box = document.getElementById("runs");
const button = box.querySelector("button");
let shown = "";
let runAtLoad;

function show(progress) {
  const { state, run, finished } = progress;
  // A run that was going when the page loaded has yet to change it.
  runAtLoad ??= state === "running" ? "" : String(run);
  if (shown === JSON.stringify(progress)) return;
  shown = JSON.stringify(progress);
  const words = WORDS[state] ?? `Last run ${finished}`;
  const isLinked = box.dataset.dagster && ["finished", "unfinished"].includes(state);
  const parts = [isLinked ? element("a", { href: `${box.dataset.dagster}/runs/${run}`, title: "Open it in Dagster" }, words) : words];
  if (state !== "running" && String(run) !== runAtLoad) parts.push(element("a", { href: "" }, "Refresh this page"));
  box.dataset.state = state;
  box.querySelector("[role=status]").replaceChildren(...parts);
  if (button) button.ariaDisabled = String(state === "due");
}

async function watch() {
  try {
    if (!document.hidden) show(await send("/runs/progress"));
  } catch (error) {
    if (error.status === 401 || error.status === 403) return; // nothing more will be told
  }
  setTimeout(watch, POLL_MILLISECONDS);
}

button?.addEventListener("click", () => button.ariaDisabled === "true" || send("/runs", {}).then(show, showError));
watch();

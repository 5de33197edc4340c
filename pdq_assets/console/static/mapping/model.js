// A model's page: a classification is saved as soon as it is chosen.
import { keepFocusOn, reloadWith, send, showError } from "../console.js";

const page = document.getElementById("model");

page.addEventListener("change", async ({ target }) => {
  const { name, version } = page.dataset;
  const { part = null, kind } = target.dataset;
  try {
    const change = { version, part, kind, value: target.value || null };
    const reply = await send(`/mapping/models/${name}/classify`, change);
    keepFocusOn(target);
    reloadWith(reply.message);
  } catch (error) {
    for (const option of target.options) option.selected = option.defaultSelected;
    showError(error);
  }
});

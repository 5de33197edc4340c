// Shows the chosen platform's settings, and saves them.
import { reloadWith, send, showError } from "../console.js";

const form = document.getElementById("platform");

form.addEventListener("change", () => {
  for (const controls of form.querySelectorAll("[data-platform]")) {
    controls.hidden = controls.disabled = controls.dataset.platform !== form.platform.value;
  }
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const { platform, ...values } = Object.fromEntries(new FormData(form));
  send("/settings/platform", { version: form.dataset.version, platform, values }).then((reply) => reloadWith(reply.message), showError);
});

// The upload and withdraw dialogs, and the preview's options.
import { send, showError } from "/static/console.js";

document.addEventListener("click", ({ target }) => {
  if (target.dataset.open) document.getElementById(target.dataset.open).showModal();
  if ("close" in target.dataset) target.closest("dialog").close();
  if (target.dataset.withdraw) {
    const dialog = document.getElementById("withdraw");
    dialog.querySelector("form").dataset.post = `/deliveries/${target.dataset.withdraw}/withdraw`;
    dialog.querySelector("bdi").textContent = target.dataset.name;
    dialog.showModal();
  }
});

for (const select of document.querySelectorAll("[data-source]")) {
  const showNewSource = () => {
    for (const label of select.form.querySelectorAll("[data-new]")) {
      label.hidden = label.control.disabled = select.value !== "";
    }
  };
  showNewSource();
  select.addEventListener("change", () => {
    showNewSource();
    select.form.querySelector("[name=standing]")?.remove(); // it lists the other source's files
  });
}

// What is added must be what was previewed.
document.getElementById("options")?.addEventListener("input", () => {
  document.querySelector("#add button")?.setAttribute("disabled", "");
});

const upload = document.querySelector("#upload form");
upload?.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (upload.ariaBusy) return;
  const [file] = upload.querySelector("[type=file]").files;
  const mostBytes = Number(upload.dataset.mostBytes);
  upload.ariaBusy = "true";
  try {
    if (file.size > mostBytes) {
      throw new Error(`${file.name} is over ${mostBytes / 1e6} MB. Add it with \`pdq add\`.`);
    }
    const { url } = await send(`/deliveries/upload?name=${encodeURIComponent(file.name)}`, file);
    const chosen = [...new FormData(upload)].filter(([, value]) => value);
    location.assign(`${url}?${new URLSearchParams(chosen)}`);
  } catch (error) {
    upload.closest("dialog").close(); // or it would hide the message
    upload.ariaBusy = null;
    showError(error);
  }
});
// A page that is gone back to is as it was left.
window.addEventListener("pageshow", () => upload?.removeAttribute("aria-busy"));

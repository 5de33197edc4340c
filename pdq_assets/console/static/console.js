// What every page shares: requests, messages, and buttons that post.

/** The reply as JSON or text. A refusal is thrown as an Error with the server's message. */
export async function send(url, body, method = body === undefined ? "GET" : "POST") {
  const raw = body === undefined || body instanceof FormData || body instanceof Blob;
  const response = await fetch(url, {
    method,
    headers: raw ? {} : { "Content-Type": "application/json" },
    body: raw ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("The console does not answer. It may have been stopped, or the connection lost.");
  });
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const reply = await (isJson ? response.json() : response.text());
  if (response.ok) return reply;
  const message = response.status === 401 ? "You are signed out. Reload the page." : reply.detail;
  throw Object.assign(new Error(message ?? reply), { status: response.status, reply });
}

/** Children that are strings become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A message in the corner, with at most one action. Errors stay until they are closed. */
export function toast(message, { error = false, action = "", onAction = null } = {}) {
  const shown = element("div", { className: error ? "toast bad" : "toast" }, element("span", {}, message));
  const button = (label, then) =>
    element("button", { className: "link", onclick: () => (shown.remove(), then?.()) }, label);
  if (action) shown.append(button(action, onAction));
  shown.append(button("Close"));
  document.getElementById("toasts").replaceChildren(shown);
  if (!error) setTimeout(() => shown.remove(), action ? 20000 : 6000);
}

export function showError(error) {
  toast(error.message, { error: true });
}

/** Loads a page, this one by default, and shows the message there. */
export function reloadWith(message, url) {
  if (message) sessionStorage.setItem("message", message);
  if (url) location.assign(url);
  else location.reload();
}

/** The control has the focus again when the page has reloaded. */
export function keepFocusOn(control) {
  sessionStorage.setItem("focus", control.name || control.ariaLabel);
}

const [message, focused] = ["message", "focus"].map((name) => {
  const kept = sessionStorage.getItem(name);
  sessionStorage.removeItem(name);
  return kept;
});
if (message) toast(message);
if (focused) {
  const controls = [...document.querySelectorAll("select, [type=checkbox]")];
  controls.find((control) => (control.name || control.ariaLabel) === focused)?.focus();
}

// On a closed list an arrow chooses the next option, and these lists act on each choice.
document.addEventListener("keydown", (event) => {
  const actsAtOnce = event.target.matches(event.target.form?.matches("[data-filter]") ? "select" : "select[data-kind]");
  if (!actsAtOnce || !event.key.startsWith("Arrow") || event.altKey || !event.target.showPicker) return;
  event.preventDefault();
  event.target.showPicker();
});

// <form data-post="URL"> sends its fields as JSON; the reply's `message` shows after a reload.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.post) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const fields = Object.fromEntries(new FormData(form, event.submitter));
  form.ariaBusy = "true";
  try {
    const reply = await send(form.dataset.post, fields);
    reloadWith(reply.message, reply.url);
  } catch (error) {
    form.ariaBusy = null;
    showError(error);
  }
});

// <form data-filter> applies a choice as soon as it is made, and keeps its address short.
document.addEventListener("change", ({ target }) => {
  if (!target.form?.matches("[data-filter]") || !target.matches("select, [type=checkbox]")) return;
  keepFocusOn(target);
  target.form.requestSubmit();
});
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches("[data-filter]")) return;
  const given = [...target.elements].filter((field) => field.name && !field.disabled);
  for (const field of given) formData.delete(field.name);
  for (const { name, value, type, checked } of given) {
    const isChosen = ["checkbox", "radio"].includes(type) ? checked : value !== "";
    if (isChosen || type === "hidden") formData.append(name, value);
  }
});

// Edits a model's tasks. A task is one statement, or one for each of several platforms.
import { element, reloadWith, send, showError } from "../console.js";

const form = document.getElementById("tasks");

function addStatement(task) {
  task.append(document.getElementById("statement").content.cloneNode(true));
  task.lastElementChild.querySelector("textarea").focus();
}

const actions = {
  add: (button) => addStatement(button.closest("section").querySelector("ol").appendChild(element("li"))),
  vary: (button) => addStatement(button.closest("li")),
  raise(button) {
    const task = button.closest("li");
    if (task.previousElementSibling) task.after(task.previousElementSibling);
  },
  remove(button) {
    const task = button.closest("li");
    (task.children.length > 1 ? button.closest(".statement") : task).remove();
  },
};

function tasksOf(moment) {
  return [...document.getElementById(moment).children].map((task) => {
    const pairs = [...task.children].map((each) => [each.querySelector("select").value, each.querySelector("textarea").value]);
    const byPlatform = Object.fromEntries(pairs);
    if (pairs.length > 1 && ("" in byPlatform || Object.keys(byPlatform).length < pairs.length)) {
      throw new Error("Where a task has several statements, choose a different platform for each.");
    }
    return byPlatform[""] ?? byPlatform;
  });
}

const written = () => JSON.stringify([...form.querySelectorAll("li :is(select, textarea)")].map((each) => each.value));
let saved = written();
addEventListener("beforeunload", (event) => written() !== saved && event.preventDefault());

form.addEventListener("click", ({ target }) => actions[target.dataset.action]?.(target));
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const reply = await send("/settings/tasks", { ...form.dataset, before: tasksOf("before"), after: tasksOf("after") });
    saved = written();
    reloadWith(reply.message);
  } catch (error) {
    showError(error);
  }
});

// The dialog in which a category is chosen.
import { element } from "./console.js";

const MOST_SHOWN = 50;
const folded = (name) => name.toLowerCase().replace(/\s+/g, "");

/** Gives the chosen name, or "" if the dialog is cancelled. */
export function chooseCategory(dialog) {
  const input = dialog.querySelector("input");
  const list = dialog.querySelector("ul");
  const known = [...dialog.querySelectorAll("datalist option")].map((option) => option.value);
  let choices = [];
  let place = 0;

  function highlight(next) {
    place = Math.max(0, Math.min(next, choices.length - 1));
    [...list.children].forEach((item, at) => (item.ariaSelected = String(at === place)));
    list.children[place]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `choice-${place}`);
  }

  function offer() {
    const typed = folded(input.value);
    const rank = (name) => (folded(name) === typed ? -1 : folded(name).indexOf(typed));
    choices = known.filter((name) => folded(name).includes(typed));
    choices = choices.sort((one, other) => rank(one) - rank(other)).slice(0, MOST_SHOWN);
    if (typed && !choices.some((name) => folded(name) === typed)) choices.push(input.value.trim());
    const items = choices.map((name, at) => {
      const label = known.includes(name) ? name : `New category: ${name}`;
      const choose = () => dialog.close(name);
      return element("li", { id: `choice-${at}`, role: "option", onclick: choose }, label);
    });
    list.replaceChildren(...items);
    highlight(0);
  }

  input.value = dialog.returnValue = "";
  input.oninput = offer;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) highlight(place + step);
    else if (event.key !== "Enter" || event.isComposing) return;
    else if (choices.length) dialog.close(choices[place]);
    event.preventDefault();
  };
  dialog.showModal();
  offer();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

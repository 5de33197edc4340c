// The lines in the gap between the two lists.
import { curve, shape } from "../drawing.js";

export class Lines {
  canvas = document.getElementById("lines");
  #links = new WeakMap();

  constructor(panes) {
    this.panes = panes;
  }

  linkAt(node) {
    return this.#links.get(node.closest(".line"));
  }

  /** `classesOf` gives a link's classes. Only lines with an end in sight are drawn. */
  draw(links, classesOf) {
    const { top, width, height } = this.canvas.getBoundingClientRect();
    const heightOf = (item) => {
      const box = this.panes.anchorOf(item)?.getBoundingClientRect();
      return box && box.top + box.height / 2 - top;
    };
    const isInSight = (y) => y >= 0 && y <= height;
    const drawn = links.flatMap((link) => {
      const ends = [heightOf(link.field), heightOf(link.target)];
      if (ends.includes(undefined) || !ends.some(isInSight)) return [];
      const [from, to] = ends.map((y) => Math.max(-40, Math.min(height + 40, y)));
      const d = curve(0, from, width, to);
      const classes = ["line", ...classesOf(link), ends.every(isInSight) ? "" : "leaving"];
      const line = shape("g", { class: classes.join(" ") }, shape("path", { d, class: "grip" }), shape("path", { d }));
      this.#links.set(line, link);
      return [line];
    });
    this.canvas.replaceChildren(...drawn.sort((a, b) => a.matches(".lit") - b.matches(".lit")));
  }
}

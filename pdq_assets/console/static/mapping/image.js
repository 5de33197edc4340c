// The whole of what the filters leave, as an image that needs no stylesheet, font or script.
import { element } from "../console.js";
import { curve, shape } from "../drawing.js";
import { kindOf } from "./panes.js";

const [MARGIN, TOP, ROW, HEAD, BETWEEN, GAP, PADDING] = [32, 84, 24, 32, 16, 260, 12];
const FONT = "'Segoe UI', 'Helvetica Neue', Arial, sans-serif";
const [INK, SOFT, LINE, NAVY, BLUE, WASH] = ["#1b2530", "#5b6773", "#cfd6dd", "#1f4468", "#2468a8", "#eef3f8"];
// Browsers draw nothing on a canvas with a longer side.
const LONGEST_SIDE = 16_000;

const rowLabel = (item) => item.label + (item.in_key ? " (key)" : "");
// XML cannot hold most control characters.
const text = (attributes, content) => shape("text", attributes, content.replace(/[\p{Cc}\uFFFE\uFFFF]/gu, " "));

function column(groups, left, heights) {
  const ruler = Object.assign(element("canvas").getContext("2d"), { font: `600 13px ${FONT}` });
  const lines = groups.flatMap(({ owner, items, count }) => [owner.name + count, ...items.map((item) => rowLabel(item) + kindOf(item))]);
  const width = Math.ceil(lines.reduce((widest, line) => Math.max(widest, ruler.measureText(line).width + 4 * PADDING), 300));
  const pair = (y, name, aside, look) => [
    text({ x: left + PADDING, y: y + 4.5, ...look }, name),
    text({ x: left + width - PADDING, y: y + 4.5, fill: SOFT, "font-size": 11.5, "text-anchor": "end" }, aside),
  ];
  const drawn = shape("g");
  let top = TOP;
  for (const { owner, items, count } of groups) {
    const box = { x: left, y: top, width, height: HEAD + items.length * ROW + 4 };
    drawn.append(shape("rect", { ...box, height: HEAD, fill: WASH }), shape("rect", { ...box, rx: 3, fill: "none", stroke: LINE }));
    drawn.append(...pair(top + HEAD / 2, owner.name, count, { fill: NAVY, "font-weight": 600 }));
    items.forEach((item, at) => {
      heights.set(item, top + HEAD + 2 + (at + 0.5) * ROW);
      drawn.append(...pair(heights.get(item), rowLabel(item), kindOf(item), {}));
    });
    top += box.height + BETWEEN;
  }
  return { drawn, right: left + width, bottom: top };
}

function picture(shown, caption) {
  const heights = new Map();
  const sources = column(shown.sources, MARGIN, heights);
  const models = column(shown.models, sources.right + GAP, heights);
  const [width, height] = [models.right + MARGIN, Math.max(sources.bottom, models.bottom) + BETWEEN];
  const lines = shape("g", { stroke: BLUE, "stroke-width": 1.5, fill: BLUE });
  for (const { field, target } of shown.links.filter((link) => heights.has(link.field) && heights.has(link.target))) {
    const [x1, y1, x2, y2] = [sources.right, heights.get(field), sources.right + GAP, heights.get(target)];
    lines.append(shape("path", { d: curve(x1, y1, x2, y2), fill: "none" }), shape("circle", { cx: x1, cy: y1, r: 2.5 }), shape("circle", { cx: x2, cy: y2, r: 2.5 }));
  }
  const svg = shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 13, fill: INK },
    shape("rect", { width, height, fill: "#fff" }),
    text({ x: MARGIN, y: 42, "font-size": 21, "font-weight": 600 }, "Mapping"),
    text({ x: MARGIN, y: 64, fill: SOFT }, caption),
    sources.drawn,
    models.drawn,
    lines,
  );
  return { width, height, blob: new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }) };
}

async function asPng({ width, height, blob }) {
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height));
  if (scale < 0.75) throw new Error("That is too much for a readable PNG. Narrow it with the filters, or export SVG.");
  const image = element("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const canvas = element("canvas", { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

export async function exportImage(shown, caption, format) {
  const drawn = picture(shown, caption);
  const href = URL.createObjectURL(format === "png" ? await asPng(drawn) : drawn.blob);
  element("a", { href, download: `mapping.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

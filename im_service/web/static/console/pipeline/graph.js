import { h, svg } from "../../shared/dom.js";
import { t } from "../../shared/page.js";

const [WIDTH, HEIGHT, ACROSS, DOWN] = [104, 32, 136, 46];

/** Leaves out an edge that a longer way already implies, as the query's to every stage. */
function essential(edges) {
  const next = (name) => [...new Set(edges.filter(({ sender }) => sender === name).map(({ receiver }) => receiver))];
  const known = new Map();
  const reached = (name) => known.get(name) ?? known.set(name, new Set(next(name).flatMap((each) => [each, ...reached(each)]))).get(name);
  return edges.filter(({ sender, receiver }) => !next(sender).some((between) => reached(between).has(receiver)));
}

export function graphView({ layers, edges }) {
  const places = new Map();
  const drawn = essential(edges);
  const depth = (name) => layers.findIndex((layer) => layer.includes(name));
  const span = (name) => Math.max(0, ...drawn.filter(({ sender }) => sender === name).map(({ receiver }) => depth(receiver) - depth(name)));
  // Stages whose edges pass other layers lie lowest, so that those edges run clear of the boxes.
  let lowest = Math.max(...layers.map((layer) => layer.filter((name) => span(name) <= 1).length));
  layers.forEach((layer, column) => {
    let next = 0;
    for (const name of layer) places.set(name, [1 + column * ACROSS, 1 + (span(name) > 1 ? lowest++ : next++) * DOWN]);
  });
  const curves = drawn.map(({ sender, receiver }) => {
    const [[x1, y1], [x2, y2]] = [places.get(sender), places.get(receiver)];
    const [from, to, bend] = [y1 + HEIGHT / 2, y2 + HEIGHT / 2, (ACROSS - WIDTH) / 2];
    return svg("path", { d: `M${x1 + WIDTH} ${from}H${x2 - 2 * bend}C${x2 - bend} ${from} ${x2 - bend} ${to} ${x2} ${to}` });
  });
  const boxes = [...places].map(([name, [x, y]]) => [
    svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    svg("text", { x: x + WIDTH / 2, y: y + HEIGHT / 2 + 4 }, name),
  ]);
  const [width, height] = [(layers.length - 1) * ACROSS + WIDTH + 2, (lowest - 1) * DOWN + HEIGHT + 2];
  const label = `${t("Stages")}: ${layers.map((layer) => layer.join(", ")).join(" → ")}`;
  return h(".graph", { tabIndex: 0 }, svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, curves, boxes));
}

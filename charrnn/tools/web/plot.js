// Draws each series of gradient norms against steps back, on a logarithmic scale.
function drawPlot(svg, series) {
  const add = (tag, attributes, text = "") => {
    const node = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    svg.append(node);
  };
  svg.replaceChildren();
  const power = (norm) => Math.log10(Math.max(norm, 1e-300));
  const powers = Object.values(series).flat().map(power);
  if (!powers.length) return add("text", { x: 0, y: 20 }, "The text is too short for this plot.");

  const [left, right, top, bottom] = [48, svg.clientWidth - 14, 10, svg.clientHeight - 38];
  const high = Math.ceil(Math.max(...powers));
  const low = Math.min(Math.floor(Math.min(...powers)), high - 4);
  const steps = series.h.length;
  const x = (back) => left + (right - left) * back / steps;
  const y = (value) => top + (bottom - top) * (high - value) / (high - low);

  for (let value = high; value >= low; value -= Math.ceil((high - low) / 6)) {
    add("line", { x1: left, x2: right, y1: y(value), y2: y(value) });
    add("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, value ? `1e${value}` : "1");
  }
  const middle = { "text-anchor": "middle" };
  for (let back = 0; back <= steps; back += steps > 100 ? 50 : steps > 10 ? 10 : 1) {
    add("text", { x: x(back), y: bottom + 16, ...middle }, back);
  }
  add("text", { x: x(steps / 2), y: bottom + 34, ...middle }, "steps before the last prediction");
  for (const [name, norms] of Object.entries(series)) {
    const points = norms.map((norm, index) => `${x(index + 1)},${y(power(norm))}`);
    add("polyline", { class: name, points: points.join(" ") });
  }
}

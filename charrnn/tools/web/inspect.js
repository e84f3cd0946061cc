const { quantities, gradient } = LESSONS[data.cell];
const traces = Object.fromEntries(
  Object.entries(data.traces).map(([name, trace]) => [name, unpack(trace.bytes, Int8Array)]));
let current = Math.min(1, data.chars.length - 1);
let held = null; // the character that was clicked. Meanwhile, pointing chooses no other

const layer = () => Number($("layer").value);
const unit = () => Math.min(Math.max(Math.floor($("unit").value), 0), data.units - 1);
const scale = (name) => data.traces[name].scales[layer()][unit()];
// From -1 to 1: the chosen unit's value at a character, as a share of its scale.
const share = (name, index) =>
  traces[name][(layer() * data.units + unit()) * data.chars.length + index] / 127;
const tint = (amount) =>
  `rgb(var(${amount < 0 ? "--orange" : "--blue"}) / ${Math.min(Math.abs(amount), 1).toFixed(2)})`;
const label = (char) => ({ "": "end", " ": "space" })[char] ?? JSON.stringify(char).slice(1, -1);

const spans = data.chars.map((char, index) => {
  const span = element("span", { tabIndex: -1 }, char || (data.symbols.includes("\n") ? "\n\n" : "\n"));
  span.onfocus = () => choose(index);
  // Text that scrolls under a resting mouse makes events too, which have no movement.
  span.onmousemove = (event) => hasMoved(event) && held === null && index !== current && choose(index);
  span.onclick = () => hold(index === held ? null : index);
  if (char === "" || char === "\n") {
    span.className = "mark";
    span.dataset.mark = char ? "↵" : "∎";
  }
  return span;
});

let lastPointed = "";
function hasMoved({ screenX, screenY }) {
  return lastPointed !== (lastPointed = `${screenX},${screenY}`);
}

function hold(index) {
  held = index;
  if (held !== null) choose(held);
  $("text").classList.toggle("held", held !== null);
  $("holding").textContent =
    held === null ? "A click holds it." : "It is held: click it again, or press Esc, to let go.";
}

function paint() {
  const name = $("quantity").value;
  spans.forEach((span, index) => {
    const surprise = (data.predictions[index]?.loss ?? 0) / data.mostSurprise;
    span.style.backgroundColor = tint(name === "surprise" ? -surprise : share(name, index));
  });
  const [meaning, shut, open] = MEANINGS[name] ?? [NAT];
  const [low, high, stops] =
    name === "surprise" ? ["expected", `surprised (${data.mostSurprise} nats or more)`, [0, -1]]
    : shut ? [`0: ${shut}`, `1: ${open}`, [0, 1]]
    : [`−${scale(name).toFixed(1)}`, `+${scale(name).toFixed(1)}`, [-1, 0, 1]];
  $("low").textContent = low;
  $("high").textContent = high;
  $("meaning").textContent = meaning;
  $("ramp").style.background = `linear-gradient(to right, ${stops.map(tint)})`;
  choose(current);
  plot();
}

// The box never names one unit while the page shows another.
function checkUnit() {
  const isWrong = $("unit").value !== "" && Number($("unit").value) !== unit();
  $("range").textContent = isWrong ? `Units go from 0 to ${data.units - 1}.` : "";
  if (isWrong) $("unit").value = unit();
}

function plot() {
  const chart = data.charts[layer()];
  $("plot").innerHTML = chart ?? ""; // made by tools/chart.py, from numbers alone
  $("key").textContent = chart
    ? `It follows one prediction: that of the last character, “${label(data.lastPredicted)}”. ` +
      `How much would its loss change with the state of layer ${layer() + 1} at each earlier character?`
    : `There is no curve: the ${data.items ? "last item" : "text"} is too short, or no gradient reaches back.`;
}

function choose(index) {
  spans[current].classList.remove("current");
  spans[current].tabIndex = -1;
  spans[current = index].classList.add("current");
  spans[index].tabIndex = 0;

  const char = data.chars[index], prediction = data.predictions[index];
  const read = data.readAs[index] ?? char;
  $("chosen").textContent = `“${label(char)}”` + (read && read !== char ? `, read as “${label(read)}”` : "") +
    (prediction ? `: surprise ${prediction.loss.toFixed(2)} nats`
      : char && !read ? ": the model passes over it" : ": the first character");
  $("guesses").replaceChildren(...(prediction?.guesses ?? []).map(([id, prob]) =>
    row(id > 0 && data.symbols[id] === ([...read][0] ?? ""), id ? label(data.symbols[id]) : "unknown",
      element("div", { className: "bar", style: `width: ${100 * prob}%` }),
      `${(100 * prob).toFixed(1)}%`)));

  if (data.pointed) showPointer(data.pointed[index]);

  $("which").textContent = `Layer ${layer() + 1}, unit ${unit()}, after reading it`;
  $("equations").replaceChildren(...quantities.map(([name, title, equation]) => {
    const parts = equation.split(/_(\w)/).map((part, i) => i % 2 ? element("sub", {}, part) : part);
    const described = element("div", {},
      element("small", { className: "faint" }, title), element("span", {}, ...parts));
    return row(name === $("quantity").value, described, (share(name, index) * scale(name)).toFixed(2));
  }));
}

function showPointer(sources) {
  for (const span of document.querySelectorAll(".source")) span.classList.remove("source");
  for (const [place] of sources) spans[place].classList.add("source");
  const total = sources.reduce((sum, [, share]) => sum + share, 0), [place] = sources[0] ?? [];
  const context = () => data.chars.slice(Math.max(place - 11, 0), place + 1).join("");
  $("pointed").hidden = false;
  $("pointed").textContent = sources.length
    ? `The pointer gave ${Math.round(100 * Math.min(total, 1))}% to the underlined characters, ` +
      `most to the last of “${label(context())}”, ${current - place} back.`
    : "The pointer had no say here.";
}

function row(highlighted, ...cells) {
  return element("tr", { className: highlighted ? "current" : "" },
    ...cells.map((cell) => element("td", {}, cell)));
}

// The same column of the line above or below.
function verticalMove(direction) {
  const from = spans[current].getClientRects()[0];
  let index = current;
  while (spans[index + direction]) {
    const to = spans[index += direction].getClientRects()[0];
    const otherLine = to && direction * (to.top - from.top) > from.height / 2;
    const endsLine = direction > 0 && spans[index].classList.contains("mark");
    if (otherLine && (endsLine || direction * (to.left - from.left) > -1)) break;
  }
  return index;
}

onkeydown = (event) => {
  if (event.key === "Escape") return hold(null);
  const move = {
    ArrowLeft: () => current - 1, ArrowRight: () => current + 1,
    ArrowUp: () => verticalMove(-1), ArrowDown: () => verticalMove(1),
    Home: () => 0, End: () => spans.length - 1,
  }[event.key];
  const isForAnother = event.target.matches("input, select") || event.altKey || event.metaKey;
  if (!move || isForAnother) return;
  event.preventDefault();
  choose(Math.min(Math.max(move(), 0), spans.length - 1));
  spans[current].focus();
  if (held !== null) hold(current);
};

$("text").append(...spans);
$("quantity").append(new Option("surprise"),
  ...quantities.map(([name, title]) => new Option(`${name}, the ${title}`, name)));
for (let index = 0; index < data.layers; index++) $("layer").append(new Option(index + 1, index));
$("layer").value = data.layers - 1; // the top layer tends to have the longest memories
$("unit").max = data.units - 1;
$("lesson").textContent = gradient;
$("quantity").oninput = $("layer").oninput = $("unit").oninput = () => {
  checkUnit();
  paint();
};
$("unit").onblur = () => { $("unit").value = unit(); };
$("notable").append(...data.notable.map((found) => element("button", {
  onclick() {
    for (const key of ["quantity", "layer", "unit"]) $(key).value = found[key];
    paint();
    $("text").scrollIntoView({ block: "nearest" });
  },
}, `${found.title}`, element("span", { className: "faint" },
  `layer ${found.layer + 1}, unit ${found.unit}: ${found.detail}`))));
if (!data.notable.length) $("notable").textContent = "The text is too short to tell.";
hold(null);
paint();

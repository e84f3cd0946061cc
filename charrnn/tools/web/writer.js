// The page's controls.
let job = null, storyLabel;
let lastAct = "write"; // or "edit", "go on" or "undo"
const turns = [], undone = []; // the story before each turn of the model's, and before each Undo

// Works in slices shorter than a frame. A message, unlike a timer, comes back at once.
const channel = new MessageChannel();
channel.port1.onmessage = () => {
  if (!job) return;
  let text = "", next;
  const until = performance.now() + 14;
  while (!(next = job.next()).done) {
    if (next.value.item) showItem(next.value);
    else text += next.value;
    if (performance.now() > until) break;
  }
  if (text) $("output").append(text);
  if (next.done) return finish(next.value ?? "Done.", next.value && "error");
  repaint();
  channel.port2.postMessage(null);
};

const labelName = (id) => data.labels[id][0];

// The label is an attribute, which the style shows, so that Copy takes the items alone.
function showItem({ item, label }) {
  const shown = element("span", { className: "item" }, item);
  if (label !== undefined && !$("label").value) shown.dataset.label = labelName(label);
  if ($("output").hasChildNodes()) $("output").append(element("span", { hidden: true }, ids.has("\n") ? "\n\n" : "\n"));
  $("output").append(shown);
}

// Editing turns some newlines into elements.
const story = () => data.items ? $("output").textContent : $("output").innerText;

function say(message, className = "faint") {
  Object.assign($("status"), { textContent: message, className });
}

function repaint() {
  $("heat").textContent = $("temperature").value;
  $("stop").disabled = !job;
  $("copy").disabled = !$("output").hasChildNodes();
  $("again").disabled = lastAct !== "go on";
  $("undo").disabled = !turns.length;
  $("redo").disabled = !undone.length;
  if (!data.items) $("output").contentEditable = job ? "false" : "plaintext-only";
}

function finish(message, className) {
  job = null;
  say(message, className);
  repaint();
}

// Null, with the error shown, if the model cannot go on from this prime.
function requestFor(prime, seed) {
  const { note, error, ...asRead } = readAsTyped(prime), typed = $("label").value.trim();
  const request = { prime, ...asRead, random: seeded(seed) };
  for (const name of ["temperature", "length", "count"]) request[name] = Number($(name).value);
  request.keepsSpelling = $("spelling").checked && request.temperature > 0;
  const labels = data.labels.map(([name]) => name);
  const label = labels.includes(typed) ? labels.indexOf(typed) : labels.findIndex((name) => name.toLowerCase() === typed.toLowerCase());
  if (typed) request.label = label;
  $("note").textContent = note ?? "";
  const problem = error ?? (typed && label < 0 && `There is no label “${typed}”. Pick one from the list.`);
  return problem ? finish(problem, "error") : request;
}

function start(steps) {
  if (!job) channel.port2.postMessage(null);
  job = steps;
  say("Writing…");
  repaint();
}

const anySeed = () => Math.floor(1e6 * Math.random());

function* writeText(request) {
  storyLabel = request.label ?? drawLabel(request);
  if (storyLabel !== undefined && request.label === undefined) {
    $("note").append(` In the style of “${labelName(storyLabel)}”.`);
  }
  yield request.prime;
  yield* writeOne(request, storyLabel);
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  if (turns.length || lastAct !== "write") turns.push(story()); // the writer's work can be had back
  lastAct = "write";
  $("output").replaceChildren();
  const seed = $("drawn").textContent = $("seed").value || anySeed();
  const request = requestFor(tidyPrime($("prime").value), Number(seed));
  $("used").hidden = Boolean(!request || $("seed").value);
  if (request) start(data.items ? writeItems(request) : writeText(request));
};

function goOn() {
  const request = requestFor(tidyPrime(story()), anySeed());
  if (!request) return;
  turns.push(story());
  lastAct = "go on";
  $("output").textContent = story();
  start(writeSentence(request, request.label ?? storyLabel));
}

// What is on the page goes onto the other stack, so nothing that was typed is lost.
function restore(from, to, message) {
  to.push(story());
  lastAct = "undo";
  $("output").textContent = from.pop();
  finish(message);
}

$("go-on").onclick = goOn;
$("undo").onclick = () => restore(turns, undone, "Taken back.");
$("redo").onclick = () => restore(undone, turns, "Put back.");
$("again").onclick = () => { $("output").textContent = turns.pop(); goOn(); };
$("output").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) { event.preventDefault(); goOn(); }
};
$("output").oninput = () => { lastAct = "edit"; repaint(); };
$("keep").onclick = () => { $("seed").value = $("drawn").textContent; };
$("stop").onclick = () => finish("Stopped.");
$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText(story());
    say("Copied.");
  } catch {
    getSelection().selectAllChildren($("output"));
    say("Selected. Press Ctrl-C to copy.");
  }
};
$("temperature").oninput = repaint;
addEventListener("pageshow", repaint);

for (const name of ["temperature", "length", "count"]) $(name).value = data[name];
const commonestFirst = data.labels.slice(1).sort((a, b) => b[1] - a[1]);
const unit = data.items ? "items" : "characters";
for (const [name, count] of commonestFirst) $("labels").append(new Option(`${name}: ${count.toLocaleString("en")} ${unit}`, name));
$("labelling").hidden = !data.labels.length;
$("spelling").checked = Boolean(data.spelling);
$("keeping").hidden = !data.spelling;
if (data.items) $("measure").textContent = "Length limit";
$("counting").hidden = !data.items;
$("together").hidden = data.items;
$("form").requestSubmit();

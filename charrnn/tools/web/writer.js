const END = 1, MOST_TRIES = 50;
let job = null;

// Uniform numbers from a seed: a counter, scrambled. Math.random takes no seed.
function seeded(seed) {
  const scramble = (x) => {
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return (x ^ (x >>> 16)) >>> 0;
  };
  let counter = scramble(seed);
  return () => (scramble(counter = (counter + 0x9e3779b9) | 0) + 0.5) / 2 ** 32;
}

// The largest of logit + Gumbel noise is a draw from the softmax. Ids under `first` are barred.
function draw(logits, first, { temperature, random }) {
  let best = first, bestScore = -Infinity;
  for (let id = first; id < logits.length; id++) {
    const score = logits[id] - temperature * Math.log(-Math.log(random()));
    if (score > bestScore) [best, bestScore] = [id, score];
  }
  return best;
}

// In the proportions of the data.
function drawLabel({ random }) {
  if (!data.labels.length) return;
  let left = random() * data.labels.reduce((sum, [, count]) => sum + count, 0);
  return data.labels.findIndex(([, count]) => (left -= count) < 0);
}

// Yields after every step, even with nothing to show, so that the page can stay responsive.
function* writeOne(request) {
  const { prime, length } = request, state = emptyState(request.label ?? drawLabel(request));
  const context = data.items || !request.context.length ? [...data.start, ...request.context] : request.context;
  let logits, item = prime;
  for (const id of context) {
    logits = step(id, state);
    yield "";
  }
  if (!data.items) yield prime;
  for (let written = 0; written < length + data.items; written++) {
    if (!written && request.endsAWord) {
      logits = logits.map((logit, id) => /[\p{L}\p{N}]/u.test(data.symbols[id]) ? -Infinity : logit);
    }
    dampEcho(logits, state, request.temperature);
    const id = draw(logits, data.items && !written && !item.slice(-1).trim() ? END + 1 : 1, request);
    if (data.items && id === END) return item;
    item += data.symbols[id];
    yield data.items ? "" : data.symbols[id];
    logits = step(id, state);
  }
}

function* writeItems(request) {
  for (let done = 0, tries = 0; done < request.count;) {
    const item = yield* writeOne(request);
    if (item?.trim()) {
      yield (done++ ? (ids.has("\n") ? "\n\n" : "\n") : "") + item;
      tries = 0;
    } else if (++tries === MOST_TRIES) {
      return "No item ended within that length. Try a larger one.";
    }
  }
}

// Works in slices shorter than a frame. A message, unlike a timer, comes back at once.
const channel = new MessageChannel();
channel.port1.onmessage = () => {
  if (!job) return;
  let text = "", next;
  const until = performance.now() + 14;
  while (!(next = job.next()).done) {
    text += next.value;
    if (performance.now() > until) break;
  }
  if (text) $("output").append(text);
  $("copy").disabled = !$("output").hasChildNodes();
  if (next.done) finish(next.value ?? "Done.", next.value && "error");
  else channel.port2.postMessage(null);
};

function say(message, className = "faint") {
  Object.assign($("status"), { textContent: message, className });
}

function finish(message, className) {
  job = null;
  $("stop").disabled = true;
  say(message, className);
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  const prime = tidyPrime($("prime").value);
  const { note, error, ...asRead } = readAsTyped(prime);
  $("note").textContent = note ?? "";
  $("output").replaceChildren();
  $("copy").disabled = true;
  $("used").hidden = Boolean(error || $("seed").value);
  if (error) return finish(error, "error");
  const seed = $("drawn").textContent = $("seed").value || Math.floor(1e6 * Math.random());
  const request = { prime, ...asRead, random: seeded(Number(seed)) };
  for (const name of ["temperature", "length", "count"]) request[name] = Number($(name).value);
  if ($("label").value) request.label = Number($("label").value);
  if (!job) channel.port2.postMessage(null);
  job = data.items ? writeItems(request) : writeOne(request);
  $("stop").disabled = false;
  say("Writing…");
};
$("keep").onclick = () => { $("seed").value = $("drawn").textContent; };
$("stop").onclick = () => finish("Stopped.");
$("copy").onclick = async () => {
  try {
    await navigator.clipboard.writeText($("output").textContent);
    say("Copied.");
  } catch {
    getSelection().selectAllChildren($("output"));
    say("Selected. Press Ctrl-C to copy.");
  }
};
$("temperature").oninput = () => { $("heat").textContent = $("temperature").value; };

for (const name of ["temperature", "length", "count"]) $(name).value = data[name];
const choices = data.labels.map(([name], id) => new Option(name, id)).slice(1);
choices.sort((a, b) => a.text.localeCompare(b.text));
for (const choice of [new Option("any", ""), ...choices]) $("label").add(choice);
$("labelling").hidden = !data.labels.length;
if (data.items) $("measure").textContent = "Length limit";
$("counting").hidden = !data.items;
$("temperature").oninput();
$("form").requestSubmit();

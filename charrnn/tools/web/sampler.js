// From the model's logits to texts and items, as inference/sampling/ does it.
const END = 1, MOST_TRIES = 50, LEAST_IN_A_TURN = 15, MOST_IN_A_TURN = 2000;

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

// For each pair of ids in the list, those that follow it there.
const following = new Map();
const triples = data.spelling ? unpack(data.spelling.triples, Uint16Array) : [];
for (let i = 0; i < triples.length; i += 3) {
  const pair = `${triples[i]} ${triples[i + 1]}`;
  following.set(pair, (following.get(pair) ?? new Set()).add(triples[i + 2]));
}

function keepSpelling(logits, read) {
  const allowed = following.get(`${read.at(-2) ?? END} ${read.at(-1)}`);
  logits.forEach((_, id) => { if (allowed && !allowed.has(id)) logits[id] -= data.spelling.penalty; });
  logits[END] -= data.spelling.endPenalty;
}

// What the prime has is no accident.
function offends(item, prime) {
  const pattern = new RegExp(data.offensive.patterns[Number([...item].length > data.offensive.longestName)], "g");
  return [...item.toLowerCase().matchAll(pattern)].some((match) => match.index + match[0].length > prime.length);
}

// Reading a long story again for each turn would be slow, so the last few readings are kept.
let readings = [];

// It yields after every step, as all that follow do, so that the page can stay responsive.
function* readContext(context, label) {
  const fits = (each) => each.state.label === label && each.read.every((id, i) => id === context[i]);
  const longest = readings.filter(fits).sort((a, b) => b.read.length - a.read.length)[0];
  const reading = structuredClone(longest ?? { state: emptyState(label), read: [] });
  for (const id of context.slice(reading.read.length)) {
    reading.logits = step(id, reading.state).slice();
    reading.read.push(id);
    yield "";
  }
  readings = [structuredClone(reading), ...readings.filter((each) => each.read.length !== context.length)].slice(0, 5);
  return reading;
}

// Yields the new characters, and returns whether the model ended an item.
function* writeOne(request, label) {
  const context = data.items || !request.context.length ? [...data.start, ...request.context] : request.context;
  let { logits, state, read } = yield* readContext(context, label);
  for (let written = 0; written < request.length + data.items; written++) {
    if (!written && request.endsAWord) {
      logits = logits.map((logit, id) => /[\p{L}\p{N}]/u.test(data.symbols[id]) ? -Infinity : logit);
    }
    dampEcho(logits, state, request.temperature);
    if (request.keepsSpelling) keepSpelling(logits, read);
    const id = draw(logits, data.items && !written && !request.prime.slice(-1).trim() ? END + 1 : 1, request);
    if (data.items && id === END) return true;
    yield data.symbols[id];
    read = [read.at(-1), id];
    logits = step(id, state);
  }
}

// Yields each item that is fit to show, with its label. Returns what went wrong, if anything.
function* writeItems(request) {
  for (let done = 0, tries = 0; done < request.count;) {
    const label = request.label ?? drawLabel(request), chars = writeOne(request, label);
    let item = request.prime, next;
    while (!(next = chars.next()).done) {
      item += next.value;
      yield "";
    }
    if (next.value && item.trim() && !offends(item, request.prime)) {
      yield { item, label };
      [done, tries] = [done + 1, 0];
    } else if (!request.temperature || ++tries === MOST_TRIES) { // at 0, each try is the same
      if (next.value) return "It writes nothing fit to show from here. Try another beginning.";
      if (request.temperature >= 0.5) return "No item ended within that length. Try a larger one.";
      return "No item ended. It may be going round in circles: try a higher temperature.";
    }
  }
}

// A stop and its closing marks. In scripts with spaces, it shows only once a space has come.
// A model that has none ends a turn with its line.
const sentenceEnd = !/\p{Sentence_Terminal}/u.test(data.symbols.join("")) ? /\n$/ : new RegExp(
  `(?:[。！？]+[”’」』）]*(?=[^。！？”’」』）]$)|(?<!(?:^|\\P{L})(?:${data.titles}|(?![Iя])\\p{L}))` +
  `[\\p{Sentence_Terminal}…]+[\\p{Pe}\\p{Pf}\\p{Pi}"']*(?=\\s+[^\\p{Ll}\\s]$|\\n\\n$))`, "u");

// Yields the rest of a sentence, all at once.
function* writeSentence(request, label) {
  let text = "";
  for (const char of writeOne({ ...request, length: MOST_IN_A_TURN }, label)) {
    const end = sentenceEnd.exec((text += char).slice(-30));
    const length = end && Math.max(text.length - 30, 0) + end.index + end[0].length;
    if (length >= LEAST_IN_A_TURN) return void (yield text.slice(0, length));
    yield "";
  }
  yield text;
}

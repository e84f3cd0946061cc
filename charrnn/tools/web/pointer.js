// The pointer of model/pointer.py, and the damping of inference/sampling/echo.py.
const trust = data.pointer && affine(arrays["pointer.trust.weight"], arrays["pointer.trust.bias"]);

// The place after the latest stretch that is like the text's last `length` ids and ends before `end`.
function afterMatch(text, length, end) {
  const start = end > length ? text.lastIndexOf(text.slice(-length), end - length - 1) : -1;
  return start < 0 ? null : start + length;
}

// Adds the id to the state's text. Gives the candidates of each length that has any.
function lookBack(id, state) {
  const { reach, lengths, depth, fading, echo } = data.pointer, found = [];
  state.text = (state.text + String.fromCharCode(id)).slice(-Math.max(reach, echo.searched));
  const text = state.text.slice(-reach);
  for (const length of lengths) {
    const some = [];
    let place = text.length;
    while (some.length < depth && (place = afterMatch(text, length, place)) !== null) {
      some.push({ id: text.charCodeAt(place), nearness: (text.length - place) ** -fading });
    }
    if (!some.length) break;
    found.push(some);
  }
  return found;
}

function withVotes(logits, features, found) {
  const { depth, mostTrust } = data.pointer, trusts = trust(features);
  const largest = logits.reduce((a, b) => Math.max(a, b));
  const exps = Float64Array.from(logits, (logit) => Math.exp(logit - largest));
  const total = exps.reduce((a, b) => a + b), probs = exps.map((each) => each / total);
  const weights = probs.slice();
  found.forEach((some, index) => some.forEach(({ id, nearness }, rank) => {
    const trusted = Math.exp(Math.min(trusts[index * depth + rank], mostTrust));
    weights[id] += trusted * nearness * Math.sqrt(probs[id]);
  }));
  return weights.map(Math.log);
}

function dampEcho(logits, state, temperature) {
  if (!data.pointer || temperature >= 1) return;
  const { length, searched, penalty } = data.pointer.echo, text = state.text.slice(-searched);
  const place = afterMatch(text, length, text.length);
  if (place !== null) logits[text.charCodeAt(place)] -= penalty * Math.min(1 - temperature, temperature);
}

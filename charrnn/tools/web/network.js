// The model of model/network.py, on the arrays as torch lays them out.
const arrays = Object.fromEntries(
  Object.entries(data.arrays).map(([name, packed]) => [name, unpack(packed, Float32Array)]));
const sigmoid = (z) => 1 / (1 + Math.exp(-z));
const tanh = (z) => 2 * sigmoid(2 * z) - 1; // Math.tanh is several times as slow

// Gives the function from x to W·x + b. Each call overwrites the result of the last.
// Nearly all of the time goes here. Eight rows are summed side by side, since in a single sum each
// addition would wait for the one before. Spare rows of zeros fill up the last eight.
function affine(W, b) {
  const n = W.length / b.length, sums = new Float32Array(8 * Math.ceil(b.length / 8));
  const rows = Array.from(sums,
    (_, r) => r < b.length ? W.subarray(r * n, (r + 1) * n) : new Float32Array(n));
  return (x) => {
    sums.set(b);
    for (let r = 0; r < rows.length; r += 8) {
      const w0 = rows[r], w1 = rows[r + 1], w2 = rows[r + 2], w3 = rows[r + 3];
      const w4 = rows[r + 4], w5 = rows[r + 5], w6 = rows[r + 6], w7 = rows[r + 7];
      let s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
      for (let k = 0; k < x.length; k++) {
        const value = x[k];
        s0 += w0[k] * value; s1 += w1[k] * value; s2 += w2[k] * value; s3 += w3[k] * value;
        s4 += w4[k] * value; s5 += w5[k] * value; s6 += w6[k] * value; s7 += w7[k] * value;
      }
      sums[r] += s0; sums[r + 1] += s1; sums[r + 2] += s2; sums[r + 3] += s3;
      sums[r + 4] += s4; sums[r + 5] += s5; sums[r + 6] += s6; sums[r + 7] += s7;
    }
    return sums.subarray(0, b.length);
  };
}

const products = Array.from({ length: data.layers }, (_, layer) => ["ih", "hh"].map((part) =>
  affine(arrays[`layers.${layer}.weight_${part}_l0`], arrays[`layers.${layer}.bias_${part}_l0`])));
const head = affine(arrays["head.weight"], arrays["head.bias"]);

// Each updates the state of n units, from the input's and the state's shares of every gate.
const CELLS = {
  lstm({ h, c }, fromX, fromH, n) {
    for (let j = 0; j < n; j++) {
      const i = sigmoid(fromX[j] + fromH[j]), f = sigmoid(fromX[n + j] + fromH[n + j]);
      c[j] = f * c[j] + i * tanh(fromX[2 * n + j] + fromH[2 * n + j]);
      h[j] = sigmoid(fromX[3 * n + j] + fromH[3 * n + j]) * tanh(c[j]);
    }
  },
  gru({ h }, fromX, fromH, n) {
    for (let j = 0; j < n; j++) {
      const r = sigmoid(fromX[j] + fromH[j]), z = sigmoid(fromX[n + j] + fromH[n + j]);
      h[j] = z * h[j] + (1 - z) * tanh(fromX[2 * n + j] + r * fromH[2 * n + j]);
    }
  },
  rnn({ h }, fromX, fromH, n) {
    for (let j = 0; j < n; j++) h[j] = tanh(fromX[j] + fromH[j]);
  },
};

const table = data.ngrams && {
  ...data.ngrams,
  bytes: unpack(data.ngrams.bytes, Int8Array),
  scales: unpack(data.ngrams.scales, Float32Array),
  places: placesOfRows(unpack(data.ngrams.used, Uint8Array)),
};

// The page holds only the rows that have learnt something. A blank one's place is −1.
function placesOfRows(bits) {
  let count = 0;
  return Int32Array.from({ length: 8 * bits.length },
    (_, row) => bits[row >> 3] & (128 >> (row & 7)) ? count++ : -1);
}

const emptyState = (label) => ({
  label, // its id, if the model has labels
  layers: Array.from({ length: data.layers },
    () => ({ h: new Float32Array(data.units), c: new Float32Array(data.units) })),
  history: table ? table.multipliers.map(() => 0) : [], // the last few ids, the latest first
  text: "", // the recent ids as code units, for the pointer
});

// Adds each n-gram's row to x. Every total is under 2⁵³, so it is exact.
function addNgrams(x, history, label) {
  function add(row) {
    const place = table.places[row];
    if (place < 0) return;
    for (let k = 0; k < x.length; k++) x[k] += table.bytes[place * x.length + k] * table.scales[place];
  }
  let total = 0;
  history.forEach((id, back) => {
    total += table.keys[id] * table.multipliers[back];
    if (!table.orders.includes(back + 1)) return;
    add(total % table.prime % table.rows);
    if (table.labelRows) add(table.rows + (total + table.labelTerms[label]) % table.prime % table.labelRows);
  });
}

function layerNorm(x) {
  const gain = arrays["norm.weight"], shift = arrays["norm.bias"], n = x.length;
  let mean = 0, variance = 0;
  for (let j = 0; j < n; j++) mean += x[j] / n;
  for (let j = 0; j < n; j++) variance += (x[j] - mean) ** 2 / n;
  const scale = 1 / Math.sqrt(variance + data.epsilon);
  for (let j = 0; j < n; j++) x[j] = (x[j] - mean) * scale * gain[j] + shift[j];
  return x;
}

const width = arrays["embedding.weight"].length / data.symbols.length;
const input = new Float32Array(width), output = new Float32Array(data.units);

// Reads one id, changes the state in place, and gives the next logits.
function step(id, whole) {
  const { label, layers, history } = whole;
  const add = (name, row) => {
    const rows = arrays[`${name}.weight`];
    for (let k = 0; k < width; k++) input[k] += rows[row * width + k];
  };
  input.fill(0);
  add("embedding", id);
  if (label !== undefined) add("labels", label);
  history.unshift(id);
  history.pop();
  addNgrams(input, history, label);
  const found = data.pointer && lookBack(id, whole);
  if (found) {
    add("pointer.by_length", found.length);
    add("pointer.by_symbol", found.at(-1)?.[0].id ?? 0);
  }
  output.fill(0);
  layers.forEach((state, layer) => {
    const [fromX, fromH] = products[layer];
    CELLS[data.cell](state, fromX(layer ? output : input), fromH(state.h), data.units);
    for (let j = 0; j < data.units; j++) output[j] += state.h[j];
  });
  const logits = head(layerNorm(output));
  return found ? withVotes(logits, output, found) : logits;
}

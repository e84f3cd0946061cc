// The model of model/network.py, on the arrays as torch lays them out.
const arrays = Object.fromEntries(
  Object.entries(data.arrays).map(([name, packed]) => [name, unpack(packed, Float32Array)]));
const sigmoid = (z) => 1 / (1 + Math.exp(-z));

// W·x + b. Taking four rows at a time reads x a quarter as often.
function affine(W, x, b) {
  const n = x.length, out = new Float32Array(b.length);
  for (let row = 0; row < b.length; row += 4) {
    const last = b.length - 1;
    const r0 = row * n, r1 = Math.min(row + 1, last) * n;
    const r2 = Math.min(row + 2, last) * n, r3 = Math.min(row + 3, last) * n;
    let s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (let k = 0; k < n; k++) {
      const value = x[k];
      s0 += W[r0 + k] * value;
      s1 += W[r1 + k] * value;
      s2 += W[r2 + k] * value;
      s3 += W[r3 + k] * value;
    }
    out[row] = s0; out[row + 1] = s1; out[row + 2] = s2; out[row + 3] = s3; // past the end: ignored
  }
  for (let row = 0; row < b.length; row++) out[row] += b[row];
  return out;
}

// Each updates unit j of the state, from the input's and the state's shares of every gate.
const CELLS = {
  lstm({ h, c }, fromX, fromH, j, n) {
    const z = (gate) => fromX[gate * n + j] + fromH[gate * n + j];
    c[j] = sigmoid(z(1)) * c[j] + sigmoid(z(0)) * Math.tanh(z(2));
    h[j] = sigmoid(z(3)) * Math.tanh(c[j]);
  },
  gru({ h }, fromX, fromH, j, n) {
    const r = sigmoid(fromX[j] + fromH[j]), z = sigmoid(fromX[n + j] + fromH[n + j]);
    h[j] = z * h[j] + (1 - z) * Math.tanh(fromX[2 * n + j] + r * fromH[2 * n + j]);
  },
  rnn({ h }, fromX, fromH, j) {
    h[j] = Math.tanh(fromX[j] + fromH[j]);
  },
};

const table = data.ngrams && {
  ...data.ngrams,
  bytes: unpack(data.ngrams.bytes, Int8Array),
  scales: unpack(data.ngrams.scales, Float32Array),
};

const emptyMemory = (label) => ({
  label, // its id, if the model has labels
  layers: Array.from({ length: data.layers },
    () => ({ h: new Float32Array(data.units), c: new Float32Array(data.units) })),
  history: table ? table.multipliers.map(() => 0) : [], // the last few ids, the latest first
});

// Adds each n-gram's row to x. Every total is under 2⁵³, so it is exact.
function addNgrams(x, history) {
  let total = 0;
  history.forEach((id, back) => {
    total += table.keys[id] * table.multipliers[back];
    if (!table.orders.includes(back + 1)) return;
    const row = total % table.prime % table.scales.length;
    for (let k = 0; k < x.length; k++) x[k] += table.bytes[row * x.length + k] * table.scales[row];
  });
}

// Reads one id, changes the memory in place, and gives the next logits.
function step(id, { label, layers, history }) {
  const n = data.units, cell = CELLS[data.cell];
  const width = arrays["embedding.weight"].length / data.symbols.length;
  let x = arrays["embedding.weight"].slice(id * width, (id + 1) * width);
  if (data.labels.length) x = x.map((value, k) => value + arrays["labels.weight"][label * width + k]);
  history.unshift(id);
  history.pop();
  addNgrams(x, history);
  layers.forEach((state, layer) => {
    const array = (name) => arrays[`layers.${layer}.${name}_l0`];
    const fromX = affine(array("weight_ih"), x, array("bias_ih"));
    const fromH = affine(array("weight_hh"), state.h, array("bias_hh"));
    for (let j = 0; j < n; j++) cell(state, fromX, fromH, j, n);
    x = layer ? x.map((value, j) => value + state.h[j]) : state.h;
  });
  const mean = x.reduce((sum, value) => sum + value, 0) / n;
  const deviation = Math.sqrt(x.reduce((sum, v) => sum + (v - mean) ** 2, 0) / n + data.epsilon);
  const gain = arrays["norm.weight"], shift = arrays["norm.bias"];
  const normed = x.map((value, j) => (value - mean) / deviation * gain[j] + shift[j]);
  return affine(arrays["head.weight"], normed, arrays["head.bias"]);
}

// The model of model/network.py, on the arrays as torch lays them out.
const arrays = Object.fromEntries(
  Object.entries(data.arrays).map(([name, packed]) => [name, unpack(packed, Float32Array)]));
const sigmoid = (z) => 1 / (1 + Math.exp(-z));
const tanh = (z) => 2 * sigmoid(2 * z) - 1; // Math.tanh is several times as slow

// Gives the function from x to W·x + b. Each call overwrites the result of the last.
// Nearly all of the time goes here. Four rows are summed side by side, which is twice as quick as
// one, where each addition waits for the one before. Spare rows of zeros fill up the last four.
function affine(W, b) {
  const n = W.length / b.length, sums = new Float32Array(4 * Math.ceil(b.length / 4));
  const rows = Array.from(sums,
    (_, row) => row < b.length ? W.subarray(row * n, (row + 1) * n) : new Float32Array(n));
  return (x) => {
    sums.set(b);
    for (let row = 0; row < rows.length; row += 4) {
      const w0 = rows[row], w1 = rows[row + 1], w2 = rows[row + 2], w3 = rows[row + 3];
      let sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
      for (let k = 0; k < x.length; k++) {
        const value = x[k];
        sum0 += w0[k] * value; sum1 += w1[k] * value; sum2 += w2[k] * value; sum3 += w3[k] * value;
      }
      sums[row] += sum0; sums[row + 1] += sum1; sums[row + 2] += sum2; sums[row + 3] += sum3;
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
};

const emptyState = (label) => ({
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
function step(id, { label, layers, history }) {
  for (let k = 0; k < width; k++) {
    input[k] = arrays["embedding.weight"][id * width + k];
    if (label !== undefined) input[k] += arrays["labels.weight"][label * width + k];
  }
  history.unshift(id);
  history.pop();
  addNgrams(input, history);
  output.fill(0);
  layers.forEach((state, layer) => {
    const [fromX, fromH] = products[layer];
    CELLS[data.cell](state, fromX(layer ? output : input), fromH(state.h), data.units);
    for (let j = 0; j < data.units; j++) output[j] += state.h[j];
  });
  return head(layerNorm(output));
}

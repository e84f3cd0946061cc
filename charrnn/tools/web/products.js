// W·x + b, where nearly all of the time goes. WebAssembly's vector instructions do it several
// times as fast as JavaScript. They are assembled here, so the page holds no opaque binary.
const BLOCK = 32; // rows of W that are summed at once, in eight vectors of four

// The function `add(W, x, xEnd, out, outEnd)`, on addresses in memory. In outline:
//   for each block of `out`: load its sums; for each x[k]: sums += x[k] * the next of W; store them
function assemble() {
  const number = (n) => n < 64 ? [n] : [n & 127 | 128, ...number(n >> 7)]; // LEB128
  const sized = (bytes) => [...number(bytes.length), ...bytes];
  const name = (text) => sized([...text].map((char) => char.charCodeAt(0)));
  const section = (id, ...entry) => [id, ...sized([1, ...entry.flat(Infinity)])];
  const [I32, V128, LOOP, END] = [0x7f, 0x7b, [0x03, 0x40], 0x0b];
  const [ADD, MULTIPLY, SPLAT] = [[0xfd, 0xe4, 1], [0xfd, 0xe6, 1], [0xfd, 0x09, 2, 0]];
  const get = (local) => [0x20, local], set = (local) => [0x21, local];
  const load = (at) => [0xfd, 0x00, 4, number(at)], store = (at) => [0xfd, 0x0b, 4, number(at)];
  const advance = (local, by) => [get(local), 0x41, number(by), 0x6a, set(local)];
  const repeatWhileBelow = (local, end) => [get(local), get(end), 0x49, 0x0d, 0, END];

  const [W, X, X_END, OUT, OUT_END, K, VALUE, SUMS] = [0, 1, 2, 3, 4, 5, 6, 7];
  const eachVector = (code) => Array.from({ length: BLOCK / 4 }, (_, j) => code(SUMS + j, 16 * j));
  const body = [
    [2, 1, I32, 1 + BLOCK / 4, V128], // the locals from K on
    LOOP,
    eachVector((sum, at) => [get(OUT), load(at), set(sum)]),
    get(X), set(K),
    LOOP,
    get(K), SPLAT, set(VALUE),
    eachVector((sum, at) => [get(W), load(at), get(VALUE), MULTIPLY, get(sum), ADD, set(sum)]),
    advance(W, 4 * BLOCK), advance(K, 4), repeatWhileBelow(K, X_END),
    eachVector((sum, at) => [get(OUT), get(sum), store(at)]),
    advance(OUT, 4 * BLOCK), repeatWhileBelow(OUT, OUT_END),
    END,
  ];
  return new Uint8Array([
    0, ...name("asm").slice(1), 1, 0, 0, 0,
    ...section(1, 0x60, sized(Array(5).fill(I32)), 0), // the function's type
    ...section(2, name("page"), name("memory"), 2, 0, 0), // what it imports
    ...section(3, 0),
    ...section(7, name("add"), 0, 0), // what it exports
    ...section(10, sized(body.flat(Infinity))),
  ]);
}

// Some browsers' strictest settings switch WebAssembly off.
const compiled = globalThis.WebAssembly?.validate(assemble()) && new WebAssembly.Module(assemble());

// Gives the function from x to W·x + b. Each call overwrites the result of the last.
function affine(W, b) {
  const rows = b.length, columns = W.length / rows;
  if (!compiled) {
    return (x) => b.map((sum, row) => {
      for (let k = 0; k < columns; k++) sum += W[row * columns + k] * x[k];
      return sum;
    });
  }
  const padded = BLOCK * Math.ceil(rows / BLOCK);
  const outAt = padded * columns, xAt = outAt + padded, end = xAt + columns;
  const memory = new WebAssembly.Memory({ initial: Math.ceil(4 * end / 65536) });
  const { add } = new WebAssembly.Instance(compiled, { page: { memory } }).exports;
  const floats = new Float32Array(memory.buffer), out = floats.subarray(outAt, outAt + rows);
  for (let row = 0; row < rows; row++) { // in the order in which `add` reads it
    const first = (row - row % BLOCK) * columns + row % BLOCK;
    for (let k = 0; k < columns; k++) floats[first + k * BLOCK] = W[row * columns + k];
  }
  return (x) => {
    floats.set(x, xAt);
    out.set(b);
    add(0, 4 * xAt, 4 * end, 4 * outAt, 4 * xAt);
    return out;
  };
}

const NAT = "Surprise is −ln of the chance that the model gave the character. Its unit is the nat: " +
  "0 is certainty, 1 is a chance of 37%, and 5 is a chance of 1 in 150.";

// What each quantity means, and for a gate, what it does at 0 and at 1.
const MEANINGS = {
  f: ["A forget gate of 1 keeps the unit's memory, and one of 0 erases it.", "forgets", "keeps"],
  i: ["An input gate of 1 writes the new candidate into the memory.", "writes nothing", "writes all"],
  o: ["An output gate of 1 shows the memory to the next layer and step.", "hides", "shows"],
  r: ["A reset gate of 1 lets the candidate see the old state.", "ignores it", "sees it"],
  z: ["An update gate of 1 keeps the old state, and one of 0 replaces it.", "replaces", "keeps"],
  c: ["The cell state is the unit's memory. It has no bound, so it can count."],
  h: ["This is all that the next layer and the next step see of the unit."],
};

// For each cell: its quantities as [symbol, name, equation], and what its gradient plot shows.
const LESSONS = {
  lstm: {
    quantities: [
      ["f", "forget gate", "f = σ(W_f[h,x] + b_f)"],
      ["i", "input gate", "i = σ(W_i[h,x] + b_i)"],
      ["o", "output gate", "o = σ(W_o[h,x] + b_o)"],
      ["c", "cell state", "c′ = f⊙c + i⊙tanh(W_c[h,x] + b_c)"],
      ["h", "output", "h′ = o⊙tanh(c′)"],
    ],
    gradient: "This is why the LSTM exists. Along the cell state, a step back multiplies the " +
      "gradient only by the forget gate, so it survives where the gates stay near 1. " +
      "In a plain RNN each step multiplies it by a matrix and by tanh's slope, and it vanishes.",
  },
  gru: {
    quantities: [
      ["r", "reset gate", "r = σ(W_r[h,x] + b_r)"],
      ["z", "update gate", "z = σ(W_z[h,x] + b_z)"],
      ["h", "state", "h′ = z⊙h + (1−z)⊙tanh(W_x x + b_x + r⊙(W_h h + b_h))"],
    ],
    gradient: "A GRU has no separate cell state. Its update gate z passes a share of h on " +
      "unchanged, so the gradient survives where z stays near 1.",
  },
  rnn: {
    quantities: [["h", "state", "h′ = tanh(W[h,x] + b)"]],
    gradient: "With no gates, each step back multiplies the gradient by a matrix and by tanh's " +
      "slope. It shrinks geometrically, a straight fall on this scale, so distant characters " +
      "teach a plain RNN almost nothing. Compare an LSTM's page.",
  },
};

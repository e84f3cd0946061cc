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

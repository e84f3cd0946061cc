# The sizes and the rate that torch-rnn uses by default, for comparing with older results.
# The layer norm, the optimiser and the schedule are still charrnn's own.
layers: 2
hidden_size: 128
embedding_size: 64
batch_size: 50
seq_len: 50
lr: 2e-3
clip: 5
dropout: 0
smoothing: 0
weight_decay: 0

# The sizes and the rate that torch-rnn uses by default, for comparing with older results.
# It has no n-gram table or pointer. The layer norm, the optimiser and the schedule are still charrnn's own.
layers: 2
ngrams: 0
pointer: 0
hidden_size: 128
embedding_size: 64
batch_size: 50
seq_len: 50
lr: 2e-3
clip: 5
dropout: 0
weight_decay: 0

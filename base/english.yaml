# How the bundled English model is trained. README.md gives the commands and the reasons.
epochs: 1
hidden_size: 160
embedding_size: 48
ngrams: 7
ngram_rows: 158000
pointer: 0
batch_size: 256
seq_len: 32
lr: 0.007
ngram_lr: 0.05
weight_decay: 0.03
dropout: 0
shards: 2
eval_every: 3000

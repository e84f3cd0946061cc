# What every base is trained with, unless its own config says otherwise.
init_from: none
keep_details: true  # the books are public
max_vocab: 150
hidden_size: 160
embedding_size: 48
ngrams: 7
ngram_rows: 120000
batch_size: 128
seq_len: 32
lr: 0.01
ngram_lr: 0.05
weight_decay: 0.035
dropout: 0
epochs: 1
eval_every: 2500

# What every base is trained with, unless its own config says otherwise. README.md gives the reasons.
init_from: none
keep_details: true  # the books are public
max_vocab: 150
hidden_size: 256
embedding_size: 48
ngrams: 7
ngram_rows: 120000
batch_size: 512
seq_len: 64
lr: 0.005
ngram_lr: 0.05
weight_decay: 0.05
dropout: 0
epochs: 4

# For text whose structure spans many lines, such as source code or music notation:
# the gradient reaches four times as far back as usual.
seq_len: 128

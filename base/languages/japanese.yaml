copies: {prose: 1}
short_lines: {prose: 0.67}
has_spaces: false
tidy: {「: “, 」: ”, '[―─]': —}
junk: '[／＼※×┼〔［]'
quotes: {「 」: 97, “ ”: 2, '" "': 1}
dashes: {―: 6, —: 3, ─: 1}
variants:
  - {chance: 0.6, only: prose, rules: {'(?m)^(?![「（『])': "\u3000"}}
  - {chance: 0.6, rules: {'。(?=」)': '', '云(?=[わいうえおっ])': 言}}  # today's usage
  - {chance: 0.02, rules: {、: ，, 。: ．}}
train: {max_vocab: 4000, hidden_size: 192, embedding_size: 96, ngrams: 5, ngram_rows: 80000, ngram_lr: 0.03, weight_decay: 0.1}

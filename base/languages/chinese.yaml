copies: {novels: 1, verse: 1.5}
short_lines: {novels: 0.75}
has_spaces: false
tidy: {'[ \u3000①-⑳]': '', '[─—-]+': ——}
junk: '[□○?"．A-Za-z\[\]{}\ue000-\uf8ff]'
scripts: {t2s: 55, s2t: 30, s2tw: 15}
quotes: {“ ”: 75, 「 」: 20, '" "': 5}
dashes: {—: 9, ─: 1}
variants:
  - {chance: 0.25, only: verse, rules: {'(?<!\n)\n(?!\n)': ''}}  # a poem to a line
  - {chance: 0.1, only: verse, rules: {，: "，\n"}}
  - {chance: 0.15, only: verse, rules: {'\n\n': "\n"}}
  - {chance: 0.25, only: novels, rules: {'(?m)^': "\u3000\u3000"}}
  - {chance: 0.03, rules: {，: ',', ？: '?', ！: '!', ：: ':', ；: ;}}
train: {max_vocab: 8000, hidden_size: 192, embedding_size: 96, ngrams: 3, ngram_rows: 60000, ngram_lr: 0.03, weight_decay: 0.1}

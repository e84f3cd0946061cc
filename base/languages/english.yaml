copies: {novels: 1.5, stories: 5, speech: 3, modern: 4, household: 1.5, verse: 6, tales: 4, plays: 8}
short_lines: {novels: 6, stories: 3, speech: 5, modern: 14, household: 1}
tidy: {' ?— ?| - ': —}
junk: '[^\n -~“”—…£°áàâäæçéèêëíïñóöúü]'
dictionaries: [en]
respell: {'\b([tT]o)-(day|morrow|night)': '\1\2'}
quotes: {'" "': 55, “ ”: 45}
dashes: {—: 40, ' — ': 10, --: 25, ' -- ': 5, ' - ': 12, ' – ': 8}
small_words: [a, an, and, as, at, but, by, for, from, in, of, 'on', or, the, to, with]
variants:
  - chance: 0.5  # American spelling
    rules:
      'our(?<=[a-z]{2}our)(?:(?<=[lnvbm]our)|(?<=(?:ad|vi|rd|ig|ap)our))(?<![fF]lour)(?<!evour)(?<!amour)(?=(?:s|ed|ing|abl[ey]|ites?|hood|less)?\b)': or
      '\b(real|recogn|apolog|civil|critic|organ|sympath|emphas)is(?=e|ing|ation)': '\1iz'
      '\b(cent|theat|fib|somb|meag)re(?=s?\b)': '\1er'
      'grey\b': gray
  - {chance: 0.04, rules: {'(?<=[a-z]{3}[.!?]) (?=[A-Z])': '  '}}
  - {chance: 0.8, only: verse, rules: {'\n {5,}(?=[a-z])': ' ', '(?m)^ +': ''}}  # the printer's layout
  - {chance: 0.2, only: verse, rules: {'(?m)[,;:.—]+$': ''}}  # as in song lyrics
  - {chance: 0.4, only: plays, rules: {'\[': (, '\]': )}}
train: {hidden_size: 192, ngram_rows: 160000, batch_size: 256, lr: 0.007}

copies: {prose: 1, verse: 1.67}
short_lines: {prose: 2}
tidy: {'(?<!\S)-(?!\S)': —, ' ?\[\d+\]': ''}
junk: '[ѣі{}<>]'
dictionaries: [ru]
alike: {ъ: ь}  # a slip of scanning
quotes: {« »: 55, '" "': 40, “ ”: 3, „ “: 2}
dashes: {—: 40, –: 25, '-': 28, --: 7}
variants:
  - {chance: 0.6, rules: {ё: е, Ё: Е}}
  - {chance: 0.2, rules: {'\b([еЕ]щ|[еЕ]|[нН]е)е\b(?<!\bне)': '\1ё'}}
  - {chance: 0.8, only: verse, rules: {'(?m)^ +': ''}}

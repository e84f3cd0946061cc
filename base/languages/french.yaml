copies: {novels: 1}
short_lines: {novels: 2}
tidy: {'(?<=\S)([;!?]|:(?!\d))(?<![;:!?].)': ' \1', '^[—-] ?': '— '}
dictionaries: [fr]
alike: {'(?m)nts$': ns}
respell: {'\btrès-': 'très ', '\blong-temps': longtemps, oeu: œu, '\boei': œi, '\bA (?=[a-zéè])': 'À '}
quotes: {"«\u00a0 \u00a0»": 65, « »: 5, '" "': 25, “ ”: 5}
dashes: {—: 45, –: 25, '-': 25, --: 5}
variants:
  - {chance: 0.15, rules: {' (?=[;:!?])': ''}}
  - {chance: 0.7, rules: {"\u00a0": ' '}}
  - {chance: 0.15, rules: {'(?<=«) | (?=[;:!?»])': "\u00a0"}}
  - {chance: 0.25, rules: {œ: oe}}

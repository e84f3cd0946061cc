copies: {novels: 1.33}
short_lines: {novels: 1.67}
tidy: {"\\bE'(?= )": È}
junk: '[¡¿]'
dictionaries: [it]
alike: {j: i, ii: i}
respell: {'(?<=[cC]h)è\b': é, '\b([nNsS])è\b': '\1é', 'í\b': ì, 'ú\b': ù}
quotes: {« »: 45, '" "': 30, “ ”: 25}
dashes: {—: 30, –: 30, '-': 35, --: 5}
variants:
  - {chance: 0.03, rules: {'à\b': "a'", '[èé]\b': "e'", 'ì\b': "i'", 'ò\b': "o'", 'ù\b': "u'", È: "E'"}}

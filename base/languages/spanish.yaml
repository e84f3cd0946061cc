copies: {novels: 1}
short_lines: {novels: 2}
tidy: {'^-|(?<= )-(?=\w)|(?<=[\w?!.])-(?=[.,;: ])': —}
dictionaries: [es]
alike: {'g(?=[eiéí])': j, v: b}
accents_have_changed: true
respell: {'\bá\b': a, '\bÁ\b': A, '\bé\b': e, '\bó\b': o, '\bú\b': u, '\b([Ff]u)é\b': '\1e', '\b([DdVv]i)ó\b': '\1o'}
quotes: {« »: 30, '" "': 40, “ ”: 30}
dashes: {—: 55, '-': 30, –: 10, --: 5}
variants:
  - {chance: 0.06, rules: {'[¿¡]': ''}}

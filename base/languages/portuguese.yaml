copies: {novels: 1}
short_lines: {novels: 2}
tidy: {' (?=[;:!?])': '', '^[—-] ?': '— '}
dictionaries: [pt_PT, pt_BR]
alike:
  {ph: f, '(?<=[traeiouáéíóú])h': '', y: i, '([bcdfglmnpt])\1': '\1', '[cp](?=[tç])': '', '[mg]n': n,
   z: s, '(?m)([aoóu])e(?=s?$)': '\1i', '(?m)[eé]o(?=s?$)': eu, '(?m)[eé]i?a(?=s?$)': ea, '(?m)^sc': c,
   '(?m)^cre(?=a)': cri, '(?m)^e(?=[gd][ura])': i, '(?m)^quasi$': quase, '(?m)an(?=s?$)': ã,
   'm(?=[qstf])': n, '(?m)^h(?=[oe])': '', 'ch(?=r|[oa]s?\b)': c, 'g(?=es)': j}
accents_have_changed: true
respell:
  "\\b([dDnN])' ?(?=(?:um|uns|el|es[st]|is[st]|aqu|aí|ahi|al+i|outr|onde))": '\1'
  "\\b(m|t|lh)'(?=[oa]s?\\b)": '\1'
  '[aá]l-(?=[oa]s?\b)': á-l
  '[eê]l-(?=[oa]s?\b)': ê-l
  'il-(?=[oa]s?\b)': i-l
  '[oô]l-(?=[oa]s?\b)': ô-l
  '-h(?=ei\b|ia)': '-'
  '\bá(?=s?\b)': à
  '\bÁ(?=s?\b)': À
  '\bha\b': há
  '\bdeante': diante
  '\bveiu\b': veio
  '\bteem\b': têm
  '\bjoven\b': jovem
  '\bcous(?=as?\b)': cois
quotes: {« »: 25, '" "': 40, “ ”: 35}
dashes: {—: 50, '-': 30, –: 15, --: 5}

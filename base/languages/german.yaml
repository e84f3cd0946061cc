copies: {novels: 1}
short_lines: {novels: 2}
dictionaries: [de]
alike: {th: t, ß: ss, y: i, 'ie(?=ng|bt|r|derte)': i, 'c(?=[eiä])': z, 'c(?![hk])': k, dt: t, '(?m)^ue': ü, '(?m)^ae': ä, '(?m)^oe': ö}
respell:
  '([Tt])h(?=eil|ür|üm|um\b|ums\b|rän|ätig|ier)': '\1'
  '(?<=[mMwW][uü]t|[nNrR][oö]t)h(?![aä]f|aar|aus|eit)|(?<=[wW][ei]rt)h(?!a)': ''
  '(?<=ni)ß\b': s
  '(?<=[mM]i)ß|(?<=ni)ß': ss
quotes: {„ “: 45, '" "': 30, » «: 18, “ ”: 4, « »: 3}
dashes: {–: 55, '-': 30, —: 10, --: 5}
variants:
  - {chance: 0.04, rules: {ß: ss}}  # as in Switzerland
  - {chance: 0.01, rules: {ß: ss, ä: ae, ö: oe, ü: ue, Ä: Ae, Ö: Oe, Ü: Ue}}

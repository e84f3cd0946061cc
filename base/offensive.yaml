# Slurs and gross obscenities, as regular expressions parted by spaces. A passage that has one is left
# out of the mix. Harmless words that hold a slur, or that double as one, go too: a model would learn
# the spelling from them. The lists are model-written, and no native speaker has checked them.
english: >
  \w*nigg\w* nigras? nigs? negro\w* negress\w* dark(?:e?ys?|ies?) coons? pic[ck]anin\w* sambos? jigaboos?
  blackamoors? injuns? red-?skins? squaws? half-(?:breed|caste)s? chinam[ae]n chinee chink(?:s|y|ies?)? japs?
  dago(?:e?s)? wops? kikes? yids? sheen(?:y|ies) spics? greasers? wetbacks? gooks? coolies? kaff?irs?
  hottentots? mulatt\w+ quadroons? octoroons? pakis? wogs? golliwog\w* polacks? krauts? gyppos?
  fagg?ots? fags? dykes? trann(?:y|ies) retards? retarded
  \w*fuck\w* (?:bull|horse)?shit(?:s|ty|ting|e)? cunts? twats? whor(?:es?|ing|ish)\w* slut\w* \w*bitch\w*
  cocksuck\w* (?:ass|arse)holes? piss(?:ed|es|ing)? wank(?:ers?|ing)
german: >
  \w*neger\w* nigg\w* mohr(?:en\w*|in)? kaffern?\w* hottentott\w* mulatt\w* rothäut\w* rothhäut\w* rothh?aut zigeuner\w*
  pola[ck]k?en? kanaken? itzig\w* mauschel\w* \w*saujud\w* judensau schacherjud\w* schlitzaug\w* kümmeltürk\w*
  schwuchtel\w* spasti?s? untermensch\w* \w*hure hure[nr]\w* nutten? schlampen? [fv]otzen? fick\w* gefickt
  \w*schei(?:ß|ss)\w* arsch\w* wichser\w*
french: >
  nègres? négresses? négr(?:illon|o)\w* bamboulas? moricaud\w* mulâtre\w* peaux?-rouges? bougnoul\w* bicots?
  youpin\w* youtres? chinetoques? niakoué\w* romanichel\w* métèques? boches? ritals? pédés? pédérastes?
  tapettes? gouines? tarlouzes? put(?:e|ain)s? salopes? garces? encul\w+ niqu(?:e|er|ez|é) conn?ards? connasses?
  couill\w+ bites? merd\w+ emmerd\w+ chier foutre
spanish: >
  negrat\w+ negrazos? mulat[oa]s? sudacas? indiadas? morac[oa]s? moraz[oa]s? moritos? judiadas? judiaz[oa]s? judiotes?
  gitanadas? gabach\w+ maric(?:a|as|ón|ones|ona) bujarr\w+ tortilleras? bolleras? subnormal\w* mongólic\w+
  \w*hij[oa]?d?eputas? hideputas? put[oa]s? putón coños? jod(?:er|id[oa]s?|e) foll(?:ar|ad[oa]s?) mierdas? carajos?
  cojon\w* cojón cabr(?:ón|ones|ona) gilipollas ching(?:ar|ad\w+|a) pendej\w+
portuguese: >
  pretalh\w+ negralh\w+ negrada\w* carapinh\w+ crioul\w+ mulat\w+ cafres? escarumbas? monhés? chinocas? judiaria\w*
  judengos? ciganad\w+ ciganag\w+ paneleir\w+ maricas viados? fufas? sapatão mongol[oó]ides?
  put[ao]s? put(?:aria|ed)\w* caralh\w+ fod(?:a|as|e|er|eu|id[oa]s?) conas? b[ou]cetas? merdas? porras?
  cabr(?:ão|ões) colh(?:ão|ões) punhetas? cus?
italian: >
  negr[oiae] negrett\w+ negracci\w* mulatt[oiae] zingar\w+ terron[eia] crucc(?:o|hi) giudiol\w+ ebreacc\w+ giudeacc\w+
  froc[ie]\w* finocchi\w* ricchion\w+ culatton\w+ mongoloid\w+
  puttan\w+ baldracc\w+ bagasc\w+ mignott\w+ troie \w*cazz[oiae]\w* fott\w+ fica figa merd\w+ stronz\w+
  coglion\w+ \w*fanculo cul[oi] incul(?:are|at\w) minchia
russian: >
  жид(?:а|у|ом|е|ы|ов\w*|ам|ами|ах|[её]н\w+|ишк\w+|юг\w*)? пархат\w+ хох(?:ол|л[аыуе]|лов|лом|лам|лами|лушк\w+|лацк\w+) кацап\w* москал\w+
  чухн\w+ чухон\w+ полячиш\w+ армяшк\w+ татарв\w+ немчур\w+ китаез\w+ япошк\w+ чурк[аиуе] хач\w* черномаз\w+ черножоп\w+
  негр(?:а|у|ом|ы|ов|ам|ами|итос\w*)? ниггер\w* п[ие]д[оа]р\w* педик\w* педераст\w*
  бля бляд\w* шлюх\w* потаскух\w* сук[аиу] сукин\w* \w*пизд\w* (?:на|по|о|а)?ху[йяеёию]\w* (?:за|вы|у|на|по)?[её]б(?:а\w*|л\w*|н\w*|у\w*|[её]\w*|и)?
  муда[кч]\w* г[оа]вн\w+ жоп\w+ залуп\w+
chinese: >
  支那 黑鬼 鬼子 洋鬼 倭奴 倭寇 鞑子 蛮子 回子 番狗 番奴 红毛鬼 高丽棒 小日本 死基佬 人妖
  肏 屄 屌 毬攮 囚攮 狗攮 鸡巴 [几鸡]八 阳物 阳具 阴户 牝户 婊 娼妇 淫妇 贱人 贱货 骚货 杂种 他妈的 妈的 操你 入娘 直娘 狗日 傻逼 王八蛋 忘八
japanese: >
  支那 シナ人 チャンコロ ちゃんころ 鮮人 毛唐 露助 ロスケ 黒ん[坊ぼ] くろんぼ クロンボ 黒奴 ニグロ 土人 蕃人 ジャップ 穢多 非人[^情間] 新平民 特殊部落
  気違 気狂 気ちが きちがい キチガイ 白痴 片輪 かたわ[^ら] 不具者 [跛唖] びっこ ビッコ つんぼ めくら 盲[縞滅] せむし オカマ
  淫売 売女 パンパン まんこ マンコ ちんぽ チンポ 糞野郎

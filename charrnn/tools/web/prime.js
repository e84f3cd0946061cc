// A prime in characters that the model knows, by the rule and the table of sampling/prime.py.
const ids = new Map(data.symbols.map((symbol, id) => [symbol, id]));
const isSpace = (text) => /^\s+$/.test(text);

function tidyPrime(typed) {
  const prime = typed.normalize("NFC");
  if (!data.items) return prime;
  const chars = [...prime.trimStart()];
  while (isSpace(chars.at(-1) ?? "") && !ids.has(chars.at(-1))) chars.pop();
  return ids.has("\n") ? chars.join("") : chars.join("").replaceAll("\n", " ");
}

// In characters as people count them: an emoji may be made of ten code points.
function isMostlyUnknown(prime, forms) {
  const left = [...forms].reverse();
  const shown = Array.from(new Intl.Segmenter().segment(prime), ({ segment }) =>
    [segment, left.splice(-[...segment].length).join("")]).filter(([segment]) => !isSpace(segment));
  return 2 * shown.filter(([, form]) => !form).length > shown.length;
}

function readAsTyped(prime) {
  const chars = [...prime];
  const forms = chars.map((char, place) => {
    const before = chars[place - 1] ?? " ", opens = isSpace(before) || data.openers.includes(before);
    return ids.has(char) ? char : data.nearest[char]?.[Number(opens)] ?? "";
  });
  const changes = chars.map((char, place) => [char, forms[place]]).filter(([char]) => !ids.has(char));
  const unknown = changes.filter(([, form]) => !form).map(([char]) => char);
  const listed = (names) => [...new Set(names)].slice(0, 5).join(", ");
  const quoted = (text) => isSpace(text) ? "a space" : `[${text}]`;
  if (unknown.length && isMostlyUnknown(prime, forms)) {
    return { error: `Most of that is characters that the model never saw: ${listed(unknown.map(quoted))}.` };
  }

  // What is passed over takes a space with it, unless a word follows at once.
  let space = null, passedOver = false;
  [...forms, " "].forEach((form, place) => {
    if (isSpace(form) && passedOver && space !== null) forms[space] = "";
    if (form) space = form === " " ? place : null;
    passedOver = !form;
  });

  const swaps = changes.filter(([, form]) => form).map((pair) => pair.map(quoted).join(" as "));
  const done = [swaps.length && `read ${listed(swaps)}`, unknown.length && `passed over ${listed(unknown.map(quoted))}`];
  const note = changes.length ? `The model ${done.filter(Boolean).join(", and ")}.` : "";
  // The model reads "the 🎉" as "the", and must not make "them" of it.
  const endsAWord = ids.has(" ") && chars.slice(forms.findLastIndex(Boolean) + 1).includes(" ");
  return { endsAWord, context: Array.from(forms.join(""), (char) => ids.get(char)), note };
}

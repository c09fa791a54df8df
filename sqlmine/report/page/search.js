// From what was typed to the items that are meant.

const folded = text => text.normalize("NFKC").toLowerCase().replace(/\s*([,+])\s*/g, "$1").replace(/\s+/g, " ").trim();
const spaced = text => ` ${text.replace(/[^\p{L}\p{N}\p{M}]+/gu, " ").trim()} `;
const itemNames = data.items.map(folded), itemWords = itemNames.map(spaced), knownNames = new Set(itemNames);

// The items of that very name if there are any; else those with it as whole words; else as part of a word.
function itemsMeant(term) {
  const words = spaced(term);
  const tests = [
    item => itemNames[item] === term,
    item => words.trim() && itemWords[item].includes(words),
    item => itemNames[item].includes(term),
  ];
  for (const test of tests) {
    const found = [...itemNames.keys()].filter(test);
    if (found.length) return found;
  }
  return [];
}

// Commas and plus signs part the terms, except inside the name of an item.
function termsOf(text) {
  const pieces = folded(text).split(/([,+])/), terms = [];
  for (let start = 0, end; start < pieces.length; start = end + 1) {
    end = pieces.length;
    while (end > start + 1 && !knownNames.has(pieces.slice(start, end).join(""))) end -= 2;
    terms.push(pieces.slice(start, end).join(""));
  }
  return terms.filter(Boolean);
}

// A row must have one of the items of each term. Words that name nothing together may each name something.
function search(text) {
  const resolved = term => ({ term, items: new Set(itemsMeant(term)) });
  return termsOf(text).map(resolved).flatMap(whole => {
    const words = whole.items.size ? [] : whole.term.split(" ").map(resolved);
    return words.length && words.every(word => word.items.size) ? words : [whole];
  });
}

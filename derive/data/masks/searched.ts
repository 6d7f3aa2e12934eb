// Text that is searched. A row holds the stand-in of a word only if the log looks for that word and the real row holds
// it. The rest is filler: a stand-in for every word would be a cipher, and counting words would break it.
import { Random } from '../../../core/script/random.ts';
import { startsOf } from '../../privacy/stand-ins.ts';
import { WORD } from '../felt.ts';
import { mix } from '../shuffle.ts';
import { Tickets, type Mask } from './mask.ts';

/** No stand-in has these, so filler matches no search by chance. */
const FILLER_LETTERS = 'aeiousy';
const INSIDE_A_WORD = 'a';
const VOCABULARY = 5000;
const CODE_LENGTH = 9;
const LONGEST_ENDING = 5;
const MOST_POSITIONS = 16_383;

function wordAt(rank: number, length: number): string {
  let word = '';
  for (let rest = rank; word.length < length || rest > 0; rest = Math.floor(rest / FILLER_LETTERS.length))
    word += FILLER_LETTERS.charAt(rest % FILLER_LETTERS.length);
  return word;
}

/** A few words are common and most are rare, as in prose. */
const anyWord = (random: Random): string => {
  const rank = Math.floor(VOCABULARY ** random.fraction());
  return wordAt(rank, 4 + (mix(rank, 1) % 5));
};

let prose = '';

function proseOf(length: number, ticket: number): string {
  const random = new Random(prose.length);
  const from = mix(ticket, 2) % 2 ** 16;
  if (prose.length < 2 ** 16 + length) {
    const words = Array.from({ length: 2 ** 14 + length }, () => `${anyWord(random)} `);
    prose += words.join('');
  }
  return `${wordAt(ticket, CODE_LENGTH)} ${prose.slice(from, from + length)}`.slice(0, length).replace(/ $/, 'a');
}

export function searchedMask(terms: ReadonlySet<string>, standIn: (word: string) => string): Mask {
  const tickets = new Tickets();
  const lengths = [...new Set([...terms].map(({ length }) => length))].sort((a, b) => b - a);
  const hitsByWord = new Map<string, { at: number; term: string }[]>();
  /** The longest first. */
  const hitsIn = (word: string): { at: number; term: string }[] => {
    const known = hitsByWord.get(word);
    if (known) return known;
    const hits = [];
    for (const length of lengths)
      for (let at = 0; at + length <= word.length; at++)
        if (terms.has(word.slice(at, at + length))) hits.push({ at, term: word.slice(at, at + length) });
    if (hitsByWord.size < 2 ** 18) hitsByWord.set(word, hits);
    return hits;
  };
  return {
    of(value, copy = 0) {
      const lower = value.toLowerCase();
      const plain = proseOf(value.length, tickets.of(copy ? `${lower}\0${copy}` : lower));
      let made = '';
      /** Of the last stand-in. */
      let end = 0;
      const crowded: string[] = [];
      for (const { 0: word, index } of lower.matchAll(WORD)) {
        const hits = hitsIn(word);
        for (const { at, term } of hits.length > 1 ? hits.toSorted((a, b) => a.at - b.at) : hits) {
          const from = index + at;
          // A pattern may count on what is beside its word, as in '%@example.com', and a search on where words start.
          const lead = at === 0 ? lower.charAt(from - 1) : INSIDE_A_WORD;
          const trail = at + term.length === word.length ? lower.charAt(from + term.length) : INSIDE_A_WORD;
          if (from >= end) {
            made = from > end ? (made + plain.slice(made.length, from)).slice(0, from - 1) + lead : made.slice(0, end);
            made += standIn(term);
            end = made.length;
            made += trail;
          } else if (!made.startsWith(standIn(term), from))
            crowded.push([lead, trail].map((side) => (side === INSIDE_A_WORD ? side : '')).join(standIn(term)));
        }
      }
      // Words that overlap in the real row go wherever there is filler.
      return [...new Set(crowded)].reduce(
        (text, word) => text.replace(new RegExp(`[${FILLER_LETTERS} ]{${word.length + 2}}`), ` ${word} `),
        made + plain.slice(made.length),
      );
    },
  };
}

/** For a tsvector: as many lexemes, each as many times. A lexeme is a word less its ending. */
export function lexemeMask(terms: ReadonlySet<string>, standIn: (word: string) => string): Mask {
  const tickets = new Tickets();
  const termsByStem = new Map<string, string[]>();
  for (const term of terms)
    for (let cut = 0; cut <= LONGEST_ENDING && (cut === 0 || term.length - cut > 2); cut++) {
      const stem = term.slice(0, term.length - cut);
      if (/^(|e|e?s|ie?s|y|e?d|ied|.?ing|ly|ers?|(at)?ions?|ments?|ness|al|ity|ive|ful)$/.test(term.slice(stem.length)))
        for (const key of [stem, `${stem}i`]) termsByStem.set(key, [...(termsByStem.get(key) ?? []), term]);
    }
  return {
    of(value) {
      const random = new Random(tickets.of(value));
      let position = 0;
      const anywhere = (): string => String(1 + (position++ % MOST_POSITIONS));
      const taken = new Set<string>();
      const lexemes = [...value.matchAll(/'((?:[^']|'')+)'(:\S+)?/g)].flatMap(([, lexeme = '', positions = '']) => {
        const sought = termsByStem.get(lexeme);
        if (sought) return sought.map((term) => `'${standIn(term)}'${positions}`);
        const term = startsOf(lexeme).find((each) => terms.has(each));
        const start = term ? standIn(term) : '';
        let word = start + anyWord(random);
        while (taken.has(word)) word = start + wordAt(random.uint32() % (VOCABULARY * taken.size), 6);
        taken.add(word);
        return `'${word}'${positions.replace(/\d+/g, anywhere)}`;
      });
      return lexemes.sort().join(' ');
    },
  };
}

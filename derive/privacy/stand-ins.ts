// What takes a value's place. A stand-in has the value's length and punctuation, so it is still a pattern, a path or a
// UUID. Its characters are drawn in the order of asking, and owe nothing to the value's own.
import { Random } from '../../core/script/random.ts';
import { isNumber } from './rules.ts';

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
/** No stemmer cuts a word that is made of these, and searched filler has none of them. */
const CONSONANTS = 'bcdfghjklmnpqrtvwxz';
const ALPHABETS: [RegExp, string][] = [
  [/^[01]{4,}$/, '01'],
  [/^\d+$/, '123456789'],
  [/^[\da-f]+$/i, 'bcdf'],
  [/^[A-Z\d_]+$/, LETTERS.toUpperCase()],
];
const TRIES_AT_ONE_LENGTH = 200;
const A_DAY = '2000-01-01';
/** An escape or a class of a regular expression, a moment, an address, or a word. */
const PIECES =
  /(\\[a-z]|(?<=\[\^?(?:\w-\w)*)(?:a-z|a-f|0-9))|(\d{4}-\d\d-\d\d(?:[ T][\d:.]+(?:Z|[-+][\d:]+)?)?)|(\d+(?:\.\d+){3}(?:\/\d+)?)|[^\s!-/:-@[-^`{-~]+/gi;

/** Those that are shorter than the word, the longest first. */
export const startsOf = (word: string): string[] => [...word].map((_, at) => word.slice(0, at)).reverse();

export class StandIns {
  private readonly words = new Map<string, string>();
  private readonly taken = new Set<string>();
  private readonly random = new Random(1);

  /** A word gets the same one wherever it stands, so a query still meets its partial index, partition or view. */
  of(text: string): string {
    return text.replace(PIECES, (piece, syntax?: string, moment?: string, address?: string) => {
      if (syntax) return syntax;
      if (moment) return A_DAY + (moment.length > A_DAY.length ? ' 00:00:00' : '');
      return address ? `192.0.2.0${address.includes('/') ? '/24' : ''}` : this.word(piece);
    });
  }

  /** For words that are searched. One starts with another's stand-in if, and only if, it starts with that word. */
  nest(words: Iterable<string>): void {
    const sought = new Set<string>();
    for (const word of [...words].sort((a, b) => a.length - b.length)) {
      const start =
        startsOf(word)
          .map((each) => this.words.get(each) ?? '')
          .find((each) => sought.has(each)) ?? '';
      const isClear = (made: string): boolean =>
        startsOf(made).every((each) => each.length <= start.length || !sought.has(each));
      sought.add(this.word(word, start, isClear));
    }
  }

  private word(word: string, start = '', isWanted = (_: string) => true): string {
    const alphabet = ALPHABETS.find(([pattern]) => pattern.test(word))?.[1] ?? CONSONANTS;
    for (let tries = 0; !this.words.has(word); tries++) {
      const length = Math.max(1, word.length - start.length) + Math.floor(tries / TRIES_AT_ONE_LENGTH);
      const drawn = Array.from({ length }, () => alphabet[this.random.uint32() % alphabet.length]).join('');
      // With a 1 in front, a number fits any integer type that one of its length does.
      const made = start + drawn.replace(/^[2-9](?=\d{4})/, '1');
      if (made === word || this.taken.has(made) || (tries < TRIES_AT_ONE_LENGTH && !isWanted(made))) continue;
      this.taken.add(made);
      this.words.set(word, made);
    }
    return this.words.get(word)!;
  }
}

/** To two digits, which leaves thresholds in their order. */
export function roundedDown(number: string): string {
  let seen = 0;
  return number.replace(/\d/g, (digit) => ((seen > 0 || digit !== '0') && ++seen > 2 ? '0' : digit));
}

/** For the bounds of ranges: as many others, in the same order. */
export function orderedStandIns(texts: readonly string[]): Map<string, string> {
  const all = (pattern: RegExp): boolean => texts.every((text) => pattern.test(text));
  const areNumbers = texts.every(isNumber);
  const sorted = texts.toSorted((a, b) => (areNumbers ? Number(a) - Number(b) : a < b ? -1 : 1));
  const rounded = sorted.map(roundedDown);
  const stayApart = new Set(rounded.map(Number)).size === texts.length;
  const step = Number(roundedDown(String(Math.ceil(Math.max(1, Number(sorted.at(-1)) / texts.length)))));
  // Made-up numbers count from a small one, which must fall where the source's smallest would.
  const first = Number(sorted[0]) > 1 ? 1 : 0;
  const width = Math.ceil(Math.log(texts.length + 1) / Math.log(LETTERS.length));
  const at = (rank: number): string => {
    if (areNumbers) return stayApart ? rounded[rank]! : String(BigInt(rank + first) * BigInt(step));
    if (all(/^\d{4}-\d\d-\d\d/)) return new Date(Date.UTC(2000, rank)).toISOString().slice(0, A_DAY.length);
    if (all(/^[\da-f-]{36}$/))
      return `${Math.floor((rank / texts.length) * 2 ** 32)
        .toString(16)
        .padStart(8, '0')}-0000-0000-0000-000000000000`;
    return [...rank.toString(LETTERS.length).padStart(width, '0')].map((each) => LETTERS[parseInt(each, 36)]).join('');
  };
  return new Map(sorted.map((text, rank) => [text, at(rank)]));
}

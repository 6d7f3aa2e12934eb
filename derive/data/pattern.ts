// Text that matches the pattern of a check. The database judges the result, so a wrong guess only costs a try.
import { Random } from '../../core/script/random.ts';

const PRINTABLE = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at));
const POSIX_CLASSES: Record<string, string> = {
  alpha: 'a-zA-Z',
  alnum: 'a-zA-Z0-9',
  digit: '0-9',
  lower: 'a-z',
  upper: 'A-Z',
  xdigit: '0-9a-f',
  space: ' ',
};
const ATOM = /\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.|\((?:\?[:=!]|\?<[=!]|\?[a-z]+\))?|./sy;
const QUANTIFIER = /(?:[*+?]|\{(\d+)(,(\d*))?\})\??/y;
const OPEN_REPEATS = 6;

type Maker = (random: Random) => string;

const pick = <T>(items: readonly T[], random: Random): T => items[random.uint32() % items.length]!;

function characterOf(atom: string): Maker {
  if (/^([$^]|\\[AZzbmMy]|\(\?[a-z]+\))$/.test(atom)) return () => '';
  if (atom.length === 1 && atom !== '.') return () => atom;
  const test = new RegExp(atom.replace(/\[:(\w+):\]/g, (_, name: string) => POSIX_CLASSES[name] ?? 'a'));
  const all = PRINTABLE.filter((character) => test.test(character));
  const plain = all.filter((character) => /[a-z\d]/i.test(character));
  return (random) => pick(plain.length > 0 ? plain : all, random) ?? '';
}

/** Throws a SyntaxError for what is not a regular expression. */
export function matching(pattern: string, seed: number): (rank: number) => string {
  let at = 0;
  const take = (token: RegExp): RegExpExecArray | null => {
    token.lastIndex = at;
    const match = token.exec(pattern);
    at += match?.[0].length ?? 0;
    return match;
  };
  const alternatives = (): Maker => {
    const branches: Maker[][] = [[]];
    for (let atom; (atom = take(ATOM)?.[0]) && atom !== ')';) {
      if (atom === '|') {
        branches.push([]);
        continue;
      }
      const inner = /^\([^)]*$/.test(atom) ? alternatives() : characterOf(atom);
      const [sign, low, comma, high] = take(QUANTIFIER) ?? ['', '1'];
      const isOpen = /^[*+]/.test(sign) || (comma !== undefined && !high);
      const fewest = Number(low ?? (sign[0] === '?' ? 0 : 1)) + (isOpen ? OPEN_REPEATS / 2 : 0);
      const most = Math.min(fewest + OPEN_REPEATS, isOpen ? Infinity : Number(high || low || 1));
      const repeat: Maker = (random) =>
        Array.from({ length: fewest + (random.uint32() % (most - fewest + 1)) }, () => inner(random)).join('');
      // A look ahead or behind adds no text.
      if (!/^\(\?<?[=!]/.test(atom)) branches.at(-1)!.push(repeat);
    }
    return (random) =>
      pick(branches, random)
        .map((make) => make(random))
        .join('');
  };
  const make = alternatives();
  return (rank) => make(new Random(seed, rank));
}

const escaped = (text: string): string => text.replace(/[^\w\s]/g, '\\$&');

/** A literal as the regular expression that it would be after `~`, LIKE and GLOB. */
export const readingsOf = (literal: string): string[] => [
  literal,
  literal.replace(/./gs, (each) => ({ '%': '[a-z]+', _: '[a-z]' })[each] ?? escaped(each)),
  literal.replace(
    /\[[^\]]+\]|./gs,
    (each) => ({ '*': '[a-z]+', '?': '[a-z]' })[each] ?? (each[1] ? each : escaped(each)),
  ),
];

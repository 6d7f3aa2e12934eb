// Text of which the queries feel only whether it is equal. A token has the text's length and nothing else of it, and
// is the same in every column, so that a reference with no foreign key still finds its row.
import { unique } from '../../../core/base/collections.ts';
import { lorem, uuidV4 } from '../../../core/script/generators.ts';
import { Random } from '../../../core/script/random.ts';
import { digitsOfUuid } from '../../values.ts';
import { shuffle } from '../shuffle.ts';
import { Tickets, type Mask } from './mask.ts';

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const LETTERS = 26;
const CODE_LENGTH = 8;
const LONGEST_WORD = 40;
const EMAIL_DOMAIN = '@example.test';

const fillers = new Map<number, string>();

export function filler(length: number): string {
  const text = fillers.get(length) ?? lorem(length).replace(length > LONGEST_WORD ? /[.\n]|\s$/g : /\W/g, 'o');
  if (length < 1000) fillers.set(length, text);
  return text;
}

export class Tokens implements Mask {
  private readonly uuids = new Tickets();
  private ordered = new Map<string, string | undefined>();
  /** By the length of the code. */
  private readonly codes = Array.from({ length: CODE_LENGTH + 1 }, (_, length) => ({
    tickets: new Tickets(),
    scattered: shuffle(LETTERS ** length, length),
  }));

  of(value: string, copy = 0): string {
    if (value === '') return value;
    if (UUID.test(value)) return this.uuid(value, copy);
    const lower = value.toLowerCase();
    const domain = value.length >= CODE_LENGTH + EMAIL_DOMAIN.length && /^\S+@\S+$/.test(value) ? EMAIL_DOMAIN : '';
    const code = this.codeOf(copy ? `${lower}\0${copy}` : lower, Math.min(value.length, CODE_LENGTH));
    const token = code + filler(Math.max(0, value.length - code.length - domain.length)) + domain;
    // So that lower() and upper() make of the token what they would make of the text.
    if (value === lower) return token;
    return value === value.toUpperCase() ? token.toUpperCase() : token.charAt(0).toUpperCase() + token.slice(1);
  }

  /** Before any is asked for. Where they tell time, a query that sorts by them must still find the latest. */
  keepOrderOf(uuids: readonly string[]): void {
    const sorted = unique(uuids.map(digitsOfUuid)).sort();
    const made = sorted.map((value) => this.uuid(value)).sort();
    this.ordered = new Map(sorted.map((value, at) => [value, made[at]]));
  }

  uuid(value: string, copy = 0): string {
    const key = digitsOfUuid(value) + (copy || '');
    return this.ordered.get(key) ?? uuidV4(new Random(this.uuids.of(key)));
  }

  has(value: string): boolean {
    return this.codes[Math.min(value.length, CODE_LENGTH)]?.tickets.has(value.toLowerCase()) ?? false;
  }

  /** Longer than asked for, once the codes of that length are used up. */
  private codeOf(key: string, length: number): string {
    const { tickets, scattered } = this.codes[length]!;
    const ticket = tickets.of(key);
    if (ticket >= LETTERS ** length) return this.codeOf(key, length + 1);
    let code = '';
    for (let rest = scattered(ticket); code.length < length; rest = Math.floor(rest / LETTERS))
      code += String.fromCharCode(97 + (rest % LETTERS));
    return code;
  }
}

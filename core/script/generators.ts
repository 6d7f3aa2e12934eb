import { Random } from './random.ts';
import { EvaluationError } from './value.ts';

const MAX_TEXT_BYTES = 16 * 1024 * 1024;
const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));
const WORDS = (
  'lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et dolore ' +
  'magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip ex ea commodo consequat ' +
  'duis aute irure in reprehenderit voluptate velit esse cillum eu fugiat nulla pariatur excepteur sint occaecat'
).split(' ');
const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
const PARAGRAPH_WORDS = 110;

const hex16 = (word: number): string => HEX[(word >>> 8) & 255]! + HEX[word & 255]!;
const hex32 = (word: number): string => hex16(word >>> 16) + hex16(word);

function formatUuid(first32: number, next16: number, version: number, random: Random): string {
  const bits = random.uint32();
  const versioned = hex16((version << 12) | (bits >>> 20));
  const variant = hex16(0x8000 | (bits & 0x3fff));
  return `${hex32(first32)}-${hex16(next16)}-${versioned}-${variant}-${hex16(random.uint32())}${hex32(random.uint32())}`;
}

export function uuidV4(random: Random): string {
  return formatUuid(random.uint32(), random.uint32(), 4, random);
}

export function uuidV7(random: Random, epochMs: number): string {
  return formatUuid(Math.floor(epochMs / 65536), epochMs % 65536, 7, random);
}

function checkSize(bytes: number): void {
  if (bytes < 0 || bytes > MAX_TEXT_BYTES) {
    throw new EvaluationError(`text must be from 0 to ${MAX_TEXT_BYTES} bytes long, not ${bytes}`);
  }
}

let prose = '';

let latestLorem = '';

/** The same filler prose every time, so asking for it costs nothing per operation. */
export function lorem(bytes: number): string {
  // The very same string, which a driver can tell from its last parameter without reading it.
  if (latestLorem.length === bytes) return latestLorem;
  checkSize(bytes);
  if (prose.length < bytes) {
    const random = new Random(0);
    // Words average over six bytes with their space, so this is twice what is asked and growth is rare.
    const words = Array.from({ length: Math.ceil(bytes / 3) + 1 }, (_, index) => {
      const word = WORDS[random.uint32() % WORDS.length]!;
      return word + (index % PARAGRAPH_WORDS === PARAGRAPH_WORDS - 1 ? '.\n\n' : ' ');
    });
    prose = words.join('');
  }
  return (latestLorem = prose.slice(0, bytes));
}

export function randomText(random: Random, bytes: number): string {
  checkSize(bytes);
  let text = '';
  for (let index = 0; index < bytes; index++) text += LETTERS[random.uint32() % LETTERS.length];
  return text;
}

/** UTC in the form that both databases read, and that sorts as text in SQLite. */
export function timestamp(epochMs: number): string {
  const date = new Date(epochMs);
  if (Number.isNaN(date.getTime())) throw new EvaluationError('that is not a time; write it as 2030-01-31 12:00:00');
  return date.toISOString().replace('T', ' ').slice(0, -1);
}

export function epochMsOf(text: string): number {
  const iso = text.trim().replace(' ', 'T');
  return Date.parse(/T[\d:.]+$/.test(iso) ? `${iso}Z` : iso);
}

// One spelling for a value that two databases hold alike and hand over differently.
import { epochMsOf } from './generators.ts';
import { Real, toText, type Value } from './value.ts';

const TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?( ?(Z|UTC|[+-]\d\d(:?\d\d)?))?)?$/;
const DECIMAL = /^-?\d+\.\d+$/;
const ARRAY_PART = /"(?:[^"\\]|\\.)*"|[^{},]+|[{}]/gs;

function tidy(json: unknown): unknown {
  // PostgreSQL's text does not say whether {} is an array, whether t is a boolean, or whether an element is JSON.
  if (Array.isArray(json)) return json.length === 0 ? {} : json.map(tidy);
  if (json === 't' || json === 'f') return tidy(json === 't');
  if (typeof json === 'string' && /^[[{]/.test(json) && document(json)) return tidy(JSON.parse(json));
  if (json === null) return null;
  if (typeof json !== 'object') return canonical(json as Value);
  return Object.fromEntries(
    Object.entries(json)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, value]) => [key, tidy(value)]),
  );
}

/** PostgreSQL's {a,"b c"}, as JSON. */
const arrayAsJson = (text: string): string =>
  text.replace(ARRAY_PART, (part) => {
    const known = new Map(Object.entries({ '{': '[', '}': ']', NULL: 'null' })).get(part);
    return known ?? (part.startsWith('"') ? part : JSON.stringify(part));
  });

function document(text: string): string | undefined {
  try {
    return JSON.stringify(tidy(JSON.parse(text)));
  } catch {
    return undefined;
  }
}

const withIsoZone = (time: string): string =>
  time.replace(/(?<=:.*) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)$/, (_, hours?: string, minutes: string = '00') =>
    hours ? `${hours}:${minutes}` : 'Z',
  );

/** Booleans are 0 and 1, times are UTC to the millisecond, arrays are JSON, and JSON has its keys in order. */
export function canonical(value: Value): string | null {
  if (value === null) return null;
  if (typeof value === 'boolean' || value instanceof Real) return String(value instanceof Real ? value.value : +value);
  // PostgreSQL pads char(n) with spaces.
  const text = toText(value).trimEnd();
  if (DECIMAL.test(text)) return String(Number(text));
  const epochMs = TIME.test(text) ? epochMsOf(withIsoZone(text)) : NaN;
  if (!Number.isNaN(epochMs)) return new Date(epochMs).toISOString();
  if (/^[[{]/.test(text)) return document(text) ?? document(arrayAsJson(text)) ?? text;
  return text.replace(/^\\x/, '');
}

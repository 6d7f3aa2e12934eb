// JSON and arrays keep their build. Each key, text and number in them is disguised as it would be alone.
import { isNumber } from '../../privacy/rules.ts';
import { withElements } from '../../values.ts';
import type { Mask } from './mask.ts';

export interface PartMasks {
  key(text: string): string;
  text(text: string): string;
  number(text: string, isBound?: boolean): string;
}

/** A text with what follows it, which tells a key, or a number. */
const JSON_PARTS = /("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*/g;

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export const numbersIn = (document: string): string[] =>
  (document.match(JSON_PARTS) ?? []).map((part) => part.replaceAll('"', '')).filter(isNumber);

const leaf = (masks: PartMasks, text: string): string =>
  /^(true|false|null)$/.test(text) ? text : isNumber(text) ? masks.number(text) : masks.text(text);

export function documentMask(masks: PartMasks): Mask {
  const document = (value: string): string =>
    value.replace(JSON_PARTS, (part, quoted?: string, colon?: string) => {
      if (!quoted) return masks.number(part);
      const text = JSON.parse(quoted) as string;
      return JSON.stringify(colon ? masks.key(text) : leaf(masks, text)) + (colon ?? '');
    });
  return {
    of: (value) => (isJson(value) ? document(value) : JSON.stringify(masks.text(value))),
    part: (value) => (/^["[{]/.test(value) && isJson(value) ? document(value) : leaf(masks, value)),
    bound: (value) => (isNumber(value) ? masks.number(value, true) : leaf(masks, value)),
  };
}

export function arrayMask(masks: PartMasks): Mask {
  return {
    of: (value) => (/^\{.*\}$/s.test(value) ? withElements(value, (item) => leaf(masks, item)) : leaf(masks, value)),
    part: (value) => leaf(masks, value),
  };
}

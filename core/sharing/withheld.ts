// SQL that holds the user's data stands in an export as a `\withheld` line, and after it an outline with no values.
import { InputError } from '../base/errors.ts';
import { formatBytes } from '../base/format.ts';
import { loadLine, referenceIn, type FileReference } from '../script/load-line.ts';

/** The size and hash are of the text, in UTF-8. */
export type Withheld = Required<FileReference>;

const WORD = '\\withheld';
/** What joins the files of a set-up. */
const JOINT = /((?:^|\n;\n)-- From .*\n)/;

export const withheldLine = (withheld: Withheld): string => loadLine(withheld).replace('\\load', WORD);

export function withheldBy(part: string): Withheld | undefined {
  if (!part.startsWith(WORD)) return undefined;
  const { file, bytes = 0, sha256 } = referenceIn(part.split('\n', 1)[0]!.replace(WORD, '\\load')) ?? {};
  return file && sha256 ? { file, bytes, sha256 } : undefined;
}

/** Changes the part that came from each file, whose name is known where there are several. */
export function mapParts(text: string, change: (part: string, name?: string) => string): string {
  if (!text.startsWith('-- From ')) return change(text);
  return text
    .split(JOINT)
    .map((part, at, all) => (at % 2 || !part ? part : change(part, /-- From (.*)/.exec(all[at - 1] ?? '')?.[1])))
    .join('');
}

export function partsIn(text: string): string[] {
  const parts: string[] = [];
  mapParts(text, (part) => (parts.push(part), part));
  return parts;
}

/** Every text anywhere in plain data. */
export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  // Most of a run is lists of numbers.
  if (Array.isArray(value) && typeof value[0] === 'number') return [];
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : [];
}

export function withheldIn(value: unknown): Withheld[] {
  const parts = textsIn(value).flatMap((text) => (text.includes(WORD) ? partsIn(text) : []));
  const all = parts.flatMap((part) => withheldBy(part) ?? []);
  return [...new Map(all.map((each) => [each.sha256, each])).values()];
}

/** For comparing: the same data is the same wherever its file was. */
export const withoutPlaces = (text: string): string => text.replace(/^(\\withheld) ".*"(?= \d+ sha256:)/gm, '$1');

const MOST_NAMED = 3;

/** Undefined where nothing is missing. */
export function missingDataText(value: unknown): string | undefined {
  const missing = withheldIn(value);
  if (missing.length === 0) return undefined;
  const named = missing
    .slice(0, MOST_NAMED)
    .map(({ file, bytes, sha256 }) => `${file} (${formatBytes(bytes)}, SHA-256 ${sha256.slice(0, 12)}…)`);
  if (missing.length > MOST_NAMED) named.push(`${missing.length - MOST_NAMED} more`);
  return `It was exported without its data, and needs what is missing or has changed here: ${named.join(', ')}. Put each file back, or beside the export, or ask for an export made with --with-data.`;
}

export function refuseWithheld(value: unknown): void {
  const text = missingDataText(value);
  if (text) throw new InputError(`This cannot be run. ${text}`, 'workloads');
}

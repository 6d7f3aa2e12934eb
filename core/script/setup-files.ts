import { InputError } from '../base/errors.ts';
import type { Source } from './script-error.ts';

const MARKER = /^-- From (.+?)(?:, at its line (\d+))?$/;

/** A comment which says where the next line comes from. */
export const originLine = (name: string, line?: number): string =>
  `-- From ${name.replace(/\s/g, ' ')}${line === undefined ? '' : `, at its line ${line}`}`;

/** Several files as one set-up. A comment before each lets an error be traced back to its file. */
export function joinSetupFiles(files: readonly { name: string; text: string }[]): string {
  if (files.length === 1) return files[0]!.text;
  return files.map(({ name, text }) => `${originLine(name)}\n${text}`).join('\n;\n');
}

/** Adds the file and its own line to a mistake in a joined set-up. Any other error comes back as it is. */
export function withSetupFile(error: unknown, { name: setupName, text: setup }: Source): unknown {
  if (!(error instanceof InputError && error.mistake?.source === setupName)) return error;
  const before = setup.split('\n').slice(0, error.mistake.line);
  const marker = before.findLastIndex((line) => MARKER.test(line));
  const [, name, first] = MARKER.exec(before[marker] ?? '') ?? [];
  const line = before.length - marker - 2 + Number(first ?? 1);
  if (first) return new InputError({ ...error.mistake, source: name!, line }, error.field);
  if (!name || !MARKER.test(before[0]!)) return error;
  const origin = `That is line ${line} of ${name}.`;
  return new InputError({ ...error.mistake, reason: `${error.mistake.reason} ${origin}` }, error.field);
}

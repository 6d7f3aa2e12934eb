// A file that is too large to be kept as text stands in a set-up as a `\load` line. So a set-up is always one text,
// whose identity includes the hashes of its files.

export interface FileReference {
  file: string;
  /** A run adds these two, and whatever has them loads nothing else. */
  bytes?: number;
  sha256?: string;
}

const LOAD_LINE = /^\\load ("(?:[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4})+")(?: (\d{1,15}) sha256:([\da-f]{64}))?$/u;

export const loadLine = ({ file, bytes = 0, sha256 }: FileReference): string =>
  `\\load ${JSON.stringify(file)}${sha256 ? ` ${bytes} sha256:${sha256}` : ''}`;

export function referenceIn(line: string): FileReference | undefined {
  const [, file, bytes, sha256] = LOAD_LINE.exec(line) ?? [];
  if (file) return { file: JSON.parse(file) as string, ...(sha256 && { bytes: Number(bytes), sha256 }) };
  return undefined;
}

/** A text as its files, and the texts between them. */
export const partsOf = (text: string): (string | FileReference)[] =>
  text
    .split(/(?:^|\n)(\\load "[^\n]*)(?=\n|$)/)
    .map((part, at) => referenceIn(part) ?? (at > 0 ? part.replace(/^\n/, '') : part))
    .filter((part) => part !== '');

export const filesIn = (text: string): FileReference[] => partsOf(text).filter((part) => typeof part !== 'string');

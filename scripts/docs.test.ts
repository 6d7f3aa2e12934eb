import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { FINDING_CODES } from '../core/run/run.ts';

const read = (file) => readFileSync(file, 'utf8');
const anchorsIn = (file) =>
  [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(globSync(['*.md', 'docs/*.md']))('the links of %s lead somewhere', (file) => {
  const broken = [...read(file).matchAll(/]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(file), path) : file;
    return !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the manual has every finding', () => {
  const listed = [...read('docs/findings.md').matchAll(/^\| `([\w-]+)`/gm)].map(([, code]) => code);
  expect(listed.sort()).toEqual([...FINDING_CODES].sort());
});

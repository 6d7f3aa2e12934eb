import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { Random } from '../../core/script/random.ts';
import { restoreFiles, restoreFolder } from './restore.ts';

const root = mkdtempSync(join(tmpdir(), 'kilohertz-restore-'));
const { signal } = new AbortController();
afterAll(() => rmSync(root, { recursive: true }));

test('a changed, longer or shorter copy becomes the original, and only its changed blocks are written', async () => {
  const random = new Random(1);
  const below = (limit) => Math.floor(random.fraction() * limit);
  const [original, copy] = [join(root, 'original'), join(root, 'copy')];
  for (let round = 0; round < 60; round++) {
    const wanted = Buffer.alloc([0, 4096, 2 ** 17, below(400_000)][Math.min(round, 3)], `round ${round}`);
    const found = Buffer.concat([wanted], round % 3 ? below(500_000) : wanted.length);
    const places = Array.from({ length: below(5) }, () => below(found.length));
    for (const at of places) found[at] ^= 1;
    writeFileSync(original, wanted);
    writeFileSync(copy, found);
    const writtenBytes = await restoreFiles([{ original, copy }], signal);
    expect(readFileSync(copy).equals(wanted)).toBe(true);
    expect(writtenBytes).toBeLessThanOrEqual(4096 * (places.length + 1) + Math.max(0, wanted.length - found.length));
  }
});

test('a file that threads share out is restored at the edges of their parts, and past the end of its copy', async () => {
  const [original, copy] = [join(root, 'large'), join(root, 'large copy')];
  const wanted = Buffer.alloc(3 * 2 ** 24 + 5, 'thirteen long');
  const found = Buffer.from(wanted.subarray(0, 2 ** 25 - 100));
  for (const at of [2 ** 24 - 1, 2 ** 24]) found[at] ^= 1;
  writeFileSync(original, wanted);
  writeFileSync(copy, found);
  await restoreFiles([{ original, copy }], signal);
  expect(readFileSync(copy).equals(wanted)).toBe(true);
});

test('a folder gets back the files that it lost, and loses those that it gained', async () => {
  const [original, copy] = [join(root, 'template'), join(root, 'spent')];
  const names = Array.from({ length: 20 }, (_, at) => `file${at}`);
  for (const folder of [original, copy]) mkdirSync(folder);
  for (const name of names) writeFileSync(join(original, name), Buffer.alloc(300_000, name));
  for (const name of [...names.slice(5), 'gained']) writeFileSync(join(copy, name), 'changed');
  await restoreFolder(original, copy, signal);
  expect(readdirSync(copy)).toEqual(readdirSync(original));
  expect(names.filter((name) => !readFileSync(join(copy, name)).equals(Buffer.alloc(300_000, name)))).toEqual([]);
});

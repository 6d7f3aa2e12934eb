import { basename } from 'node:path';
import { InputError } from '../../core/base/errors.ts';
import { STOP } from '../../core/contracts/shared-memory.ts';
import { piecesOf } from '../../core/script/dump-pieces.ts';
import { referenceIn } from '../../core/script/load-line.ts';
import { MAX_SETUP_CHARACTERS } from '../../core/script/program.ts';
import { originLine } from '../../core/script/setup-files.ts';
import { setupSource } from '../../core/script/sources.ts';
import { dumpText } from './dump-text.ts';
import type { OneOffJob } from './job.ts';

/** A set-up with each file that it loads written out, less its rows, so that all that it does can be read first. */
export async function outline({ spec, control }: OneOffJob, report: (share: number) => void): Promise<string> {
  const { workload, series, pgRestore } = spec;
  const source = setupSource(workload, series.database);
  const onRead = (share: number): void => {
    if (Atomics.load(new Int32Array(control), STOP)) throw new Error('Stopped.');
    report(share);
  };
  let outlined = '';
  for (const [index, line] of source.text.split('\n').entries()) {
    const reference = referenceIn(line);
    if (!reference) {
      outlined += `${line}\n`;
      continue;
    }
    const name = basename(reference.file);
    const heads = new Set<string>();
    outlined += `${line}\n`;
    for await (const piece of piecesOf(dumpText(reference.file, pgRestore, onRead), name, series.database)) {
      if (piece.kind === 'script') for await (const rows of piece.rows ?? []) void rows;
      else if (heads.has(piece.head)) continue;
      else heads.add(piece.head);
      const text = piece.kind === 'script' ? piece.text : `${piece.head} (NULL)`;
      // A copy, since a slice would keep its whole block in memory.
      outlined += structuredClone(`${originLine(name, piece.line)}\n${text}\n;\n`);
      if (outlined.length > MAX_SETUP_CHARACTERS)
        throw new InputError(
          `${name} has over 8 MiB of SQL besides its rows, which is more than Kilohertz can check before it runs on your server. Write its rows with COPY, or use the local server (--db postgres).`,
          'workloads',
        );
    }
    outlined += `${originLine(source.name, index + 2)}\n`;
  }
  return outlined;
}

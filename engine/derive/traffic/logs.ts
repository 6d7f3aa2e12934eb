import { basename } from 'node:path';
import { InputError } from '../../../core/base/errors.ts';
import { formatMs, plural } from '../../../core/base/format.ts';
import { LONGEST_ENTRY, readEntries } from './log-entries.ts';
import { shaper } from '../queries/shapes.ts';
import type { Traffic } from './traffic.ts';

/** The parse and bind of a statement are logged too, and so is each further fetch of its rows. */
const STATEMENT = /^(?:duration: ([\d.]+) ms {2})?(?:statement|execute (?!fetch from )[^:]*): /;
const BOUND_VALUE = /\$\d+ = ('[^']*(?:''[^']*)*'|NULL)/g;
const PREPARED_BODY = /^prepare: [^]*?\bprepare\s[^]*?\bas\s/i;
const SLOW_MS = 1;

/** Adds a PostgreSQL log's statements to `traffic`. */
export async function readLog(path: string, chunks: AsyncIterable<string>, traffic: Traffic): Promise<void> {
  const shapesOf = shaper('log');
  const source = basename(path);
  const before = traffic.statements;
  let fastestMs = Infinity;
  let damaged = 0;
  await readEntries(chunks, ({ session, severity, message, detail, line }) => {
    if (severity === 'DAMAGED') damaged++;
    if (severity === 'FATAL' || message.startsWith('disconnection: ')) traffic.hangUp(session);
    const head = severity === 'LOG' && STATEMENT.exec(message);
    if (!head) return;
    const place = { source, line };
    if (message.length > LONGEST_ENTRY) return traffic.skip('They are over 1 MiB long', 1, '', place);
    fastestMs = Math.min(fastestMs, Number(head[1] ?? 0));
    if (!session)
      traffic.doubts.add(
        `${source} does not say which session sent what, so transactions may be mixed up. Put %p in log_line_prefix.`,
      );
    const bound = /^parameters: /i.test(detail)
      ? [...detail.matchAll(BOUND_VALUE)].map((match) => match[1]!)
      : undefined;
    let statements = shapesOf(message.slice(head[0].length), bound);
    if (PREPARED_BODY.test(detail) && statements.length === 1)
      statements = shapesOf(detail.replace(PREPARED_BODY, ''), statements[0]!.slots.flat()).slice(0, 1);
    for (const statement of statements) {
      if (/^prepare /i.test(statement.shape)) traffic.skip('They only set up a session', 1, statement.shape, place);
      else traffic.see(statement, { session, place });
    }
  });
  traffic.hangUp();
  if (traffic.statements === before)
    throw new InputError(
      `${path} has no logged statements. Set log_statement = 'all' or log_min_duration_statement = 0 for a while, with lc_messages in English. A file of plain SQL goes with --queries.`,
      'logs',
    );
  if (damaged > 0) traffic.doubts.add(`${source} has ${plural(damaged, 'damaged line')}, which went unread.`);
  if (fastestMs >= SLOW_MS && fastestMs < Infinity)
    traffic.doubts.add(
      `Nothing in ${source} took under ${formatMs(fastestMs)}. If only slow statements were logged, the mix is not the application's.`,
    );
}

// A PostgreSQL log, with an account of each of its lines.
import { basename } from 'node:path';
import { sum } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { LEAST_COVERED } from '../../core/plan/coverage.ts';
import type { Chunks } from './forms/entry.ts';
import { readEntries } from './forms/index.ts';
import { whyNoStatements } from './forms/unread.ts';
import { MessageReader, type Reading } from './messages.ts';
import type { Traffic } from './traffic.ts';

export type Databases = MessageReader['databases'];

/** Adds the log's statements to `traffic`, and returns the databases that it names. */
export async function readLog(
  path: string,
  chunks: Chunks,
  traffic: Traffic,
  { database, narrow = () => undefined, settingsOf = () => ({}) }: Partial<Reading> = {},
): Promise<Databases> {
  const source = basename(path);
  const reader = new MessageReader({ source, traffic, database, narrow, settingsOf });
  const lines = { read: 0, blank: 0, foreign: 0, unplaced: 0 };
  const firstLines = { blank: 0, foreign: 0, unplaced: 0 };
  const start = await readEntries(chunks, {
    take(entry, count) {
      lines.read += count;
      reader.take(entry);
    },
    pass(why, line, text) {
      lines[why]++;
      firstLines[why] ||= line;
      reader.signs.seeUnread(text);
    },
  });
  reader.end();

  const { databases } = reader;
  const statements = sum([...databases.values()].map((each) => each.statements));
  if (statements === 0) throw new InputError(`${path} ${whyNoStatements(start, lines.read > 0)}`, 'logs');
  const others = [...databases].filter(([name]) => name && name !== (database ?? name));
  traffic.accounts.push(
    [
      `${source}: ${formatCount(lines.read + lines.blank)} of ${plural(sum(Object.values(lines)), 'line')} read.`,
      lines.foreign > 0 && `${formatCount(lines.foreign)} not PostgreSQL's, from line ${firstLines.foreign}.`,
      lines.unplaced > 0 && `${formatCount(lines.unplaced)} with no place, from line ${firstLines.unplaced}.`,
      others.length > 0 &&
        `Only the database ${database} counts, and not ${plural(sum(others.map(([, each]) => each.statements)), 'statement')} of ${plural(others.length, 'other')}.`,
      databases.size === 1 &&
        databases.has('') &&
        'It names no database, so all of it counts. If the server has others in use, put db=%d in log_line_prefix.',
    ]
      .filter(Boolean)
      .join(' '),
  );
  traffic.gaps.push(...reader.signs.gapsIn(source));
  const { doubt } = traffic.logGaps;
  const hasPauses = traffic.transactions.some(({ shapes }) => shapes.length > 1);
  if (doubt && hasPauses && !traffic.doubts.some(({ what }) => what === doubt.what)) traffic.doubts.push(doubt);
  if (lines.unplaced > 0)
    (lines.unplaced > (1 - LEAST_COVERED) * statements ? traffic.gaps : traffic.doubts).push({
      what: `${source} has ${plural(lines.unplaced, 'line')} that could not be placed`,
      effect: `What they held is not measured. See line ${firstLines.unplaced}, and give the log as the server wrote it.`,
    });
  return databases;
}

// What `kilohertz record` wrote, or a program in the same format.
import { basename } from 'node:path';
import { sum } from '../../../core/base/collections.ts';
import { InputError, messageOf } from '../../../core/base/errors.ts';
import { plural } from '../../../core/base/format.ts';
import { validate } from '../../../core/base/validate.ts';
import { DATABASES, type Dialect } from '../../../core/databases/index.ts';
import { headerSchema, lineSchema, RECORDING_VERSION, type Line } from '../../../engine/recording/format.ts';
import { LONGEST_ENTRY, type Chunks } from '../forms/entry.ts';
import { eachLine } from '../forms/lines.ts';
import { parsedJson } from '../forms/records.ts';
import type { Databases } from '../logs.ts';
import type { Reading } from '../messages.ts';
import { Connections } from './connections.ts';

const MAY_HOLD_BIGINT = /\d{16}\s*[,\]}]/;

/** From the start of its text. */
export const isRecording = (start: string): boolean => /^\s*\{[^\n]*"type"\s*:\s*"recording"/.test(start.slice(0, 500));

const exactly = (_: string, value: unknown, { source = '' }: { source?: string } = {}): unknown =>
  typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;

function lineOf(text: string): Line {
  const fields = JSON.parse(text, MAY_HOLD_BIGINT.test(text) ? exactly : undefined) as Record<string, unknown>;
  // As Go and Rust write what is absent.
  for (const name in fields) fields[name] ??= undefined;
  return validate(lineSchema, fields);
}

function checkHeader(text: string, path: string, dialect: Dialect): void {
  const refuse = (reason: string): never => {
    throw new InputError(`${path} ${reason}`, 'logs');
  };
  const { version, database } =
    headerSchema.safeParse(parsedJson(text)).data ??
    refuse(`must start with {"type":"recording","version":${RECORDING_VERSION},"database":"${dialect}"}.`);
  if (version > RECORDING_VERSION)
    refuse(`is a recording of version ${version}, and this Kilohertz reads ${RECORDING_VERSION}. Upgrade it.`);
  if (database !== dialect)
    refuse(
      `was recorded on ${DATABASES[database].name}, but the source is ${DATABASES[dialect].name}'s. Give the database that the application used.`,
    );
}

/** Adds the recording's statements to the traffic, and returns the databases that it names. */
export async function readRecording(
  path: string,
  chunks: Chunks,
  dialect: Dialect,
  reading: Omit<Reading, 'source'>,
): Promise<Databases> {
  const { traffic, database } = reading;
  const source = basename(path);
  const connections = new Connections({ ...reading, source }, dialect);
  let hasHeader = false;
  /** Only the last line may be broken. */
  let broken: InputError | undefined;

  const isCutOff = await eachLine(chunks, (text, number) => {
    if (broken) throw broken;
    if (!text.trim()) return;
    if (!hasHeader) checkHeader(text, path, dialect);
    if (!hasHeader) return void (hasHeader = true);
    let line: Line;
    try {
      line = lineOf(text.length > LONGEST_ENTRY ? withoutText(text) : text);
    } catch (error) {
      const reason = `${messageOf(error).replace(/, ".*/s, '')}. Correct or remove the line.`;
      return void (broken = new InputError({ source, line: number, reason }, 'logs'));
    }
    if (line.type !== 'stopped') return connections.take(line, number);
    traffic.doubts.push({ what: `${source} stopped early`, effect: `${line.reason} What came later is not measured.` });
  });
  if (broken && !isCutOff) throw broken;
  connections.end();

  const { databases, lockedOut } = connections;
  const statementsOf = (wanted: (name: string) => boolean): number =>
    sum([...databases].map(([name, { statements }]) => (wanted(name) ? statements : 0)));
  if (statementsOf(() => true) === 0)
    throw new InputError(`${path} has no statements. Record again, and use the application meanwhile.`, 'logs');
  const others = statementsOf((name) => name !== '' && name !== (database ?? name));
  traffic.accounts.push(
    [
      `${source}: a recording of ${plural(
        statementsOf(() => true),
        'statement',
      )}.`,
      broken && 'Its last line was cut off.',
      others > 0 && `Only the database ${database} counts, and not ${plural(others, 'statement')} of others.`,
      lockedOut > 0 && `In the application, ${plural(lockedOut, 'statement')} failed as locked.`,
    ]
      .filter(Boolean)
      .join(' '),
  );
  return databases;
}

/** Of a line that is too long to have been kept whole, so that its transaction is known to lack it. */
function withoutText(text: string): string {
  const connection = /"connection"\s*:\s*("[^"]*"|\d+)/.exec(text)?.[1] ?? '""';
  return parsedJson(text) ? text : `{"type":"statement","connection":${connection},"sql":"","cut":true}`;
}

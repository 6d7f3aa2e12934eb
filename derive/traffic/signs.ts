// The marks that a server's settings leave on a log that is not the whole of its traffic.
import { formatMs, formatShare, plural } from '../../core/base/format.ts';
import type { Omission } from '../../core/plan/omission.ts';
import { isKnown, type Shaped } from '../queries/shapes.ts';

/** The least that log_min_duration_statement can be, above 0. */
const SLOW_MS = 1;
/** With fewer, it could be chance. */
const FEWEST_WRITES = 5;
const FEWEST_UNPAIRED = 3;
const [FEWEST_LONELY, MOST_LONELY] = [10, 0.25];
const MOST_UNPAIRED = 0.05;
const MOST_WITHOUT_VALUES = 0.01;
const SHORTEST_CUT_BYTES = 12;
/** A value is cut between characters, so up to this much short of the limit. */
const CHARACTER_BYTES = 3;
const DROPPED =
  /\bSuppressed \d+ messages|\bmessages lost due to rate-limiting|\bbegins to drop messages|\bError L1[01] \(/;
const LOG_ALL = 'Set log_min_duration_statement = 0';

export class Signs {
  hasNoSessions = false;
  private hasDroppedLines = false;
  private readonly timed = { reads: 0, writes: 0, others: 0 };
  private readonly untimed = { reads: 0, writes: 0, others: 0 };
  private fastestMs = Infinity;
  private lonelyDurations = 0;
  private paired = 0;
  private unpaired = 0;
  private withoutValues = 0;
  private longestBytes = 0;
  private cutValues = 0;

  /** Of a statement that did not fail. log_statement = 'mod' logs writes and DDL, and nothing else. */
  seeStatement({ shape, slots }: Shaped, ms: number | undefined): void {
    const counts = ms === undefined ? this.untimed : this.timed;
    const isWrite = /^(insert|update|delete|merge|copy|with\b.*\b(insert|update|delete))\b/i.test(shape);
    if (isWrite || /^[( ]*(select|with|table|values)\b/i.test(shape)) {
      counts[isWrite ? 'writes' : 'reads']++;
      if (slots.some(([raw]) => raw?.[0] === '$' && !isKnown(raw))) this.withoutValues++;
    } else if (/^(begin|start|commit|end|rollback|set|show)\b/i.test(shape)) counts.others++;
  }

  seeDuration(ms: number): void {
    this.fastestMs = Math.min(this.fastestMs, ms);
  }

  /** Under log_duration. A statement's parse and its bind have one each, and it then takes those back. */
  seeDurationsAlone(count: number): void {
    this.lonelyDurations += count;
  }

  /** Of a BEGIN and its end, or of a bind and its execute. */
  seePair(isWhole: boolean): void {
    if (isWhole) this.paired++;
    else this.unpaired++;
  }

  /** The server warned of a BEGIN or a COMMIT too many, so it was the application's doing. */
  excuseUnpaired(): void {
    this.unpaired--;
  }

  /** Values that were cut all end in three dots, and none is longer than they are. */
  seeValue(literal: string): void {
    if (literal.length * CHARACTER_BYTES < this.longestBytes) return;
    const bytes = Buffer.byteLength(literal.replaceAll("''", "'"));
    if (bytes > this.longestBytes + CHARACTER_BYTES) this.cutValues = 0;
    this.longestBytes = Math.max(this.longestBytes, bytes);
    if (literal.endsWith("...'") && bytes >= this.longestBytes - CHARACTER_BYTES) this.cutValues++;
  }

  seeUnread(text: string): void {
    this.hasDroppedLines ||= DROPPED.test(text);
  }

  gapsIn(source: string): Omission[] {
    const { timed, untimed, unpaired, paired } = this;
    const work = timed.reads + timed.writes + untimed.reads + untimed.writes;
    const hasOnlyTimedReads = untimed.reads + untimed.others === 0;
    const isSlowOnly = hasOnlyTimedReads && timed.reads + timed.writes > 0 && this.fastestMs >= SLOW_MS;
    const gaps: [boolean, string, string][] = [
      [
        this.lonelyDurations > Math.max(FEWEST_LONELY, MOST_LONELY * work),
        'has durations without their statements',
        `That is what log_duration gives where only some statements are logged. ${LOG_ALL}`,
      ],
      [isSlowOnly, 'has only slow statements', `Nothing in it took under ${formatMs(this.fastestMs)}. ${LOG_ALL}`],
      [
        hasOnlyTimedReads && timed.reads + timed.writes + timed.others === 0 && untimed.writes >= FEWEST_WRITES,
        'has only writes',
        `That is what log_statement = 'mod' gives. ${LOG_ALL}`,
      ],
      [
        !isSlowOnly && !this.hasNoSessions && unpaired >= Math.max(FEWEST_UNPAIRED, MOST_UNPAIRED * paired),
        'is only a sample',
        `${formatShare(unpaired / (paired + unpaired))} of its transactions and prepared statements lack their start or their end, as under log_statement_sample_rate. ${LOG_ALL}`,
      ],
      [
        this.withoutValues > MOST_WITHOUT_VALUES * work,
        `lacks the values of ${plural(this.withoutValues, 'statement')}`,
        "Their limits and ranges are guesses. Set log_parameter_max_length = -1 and log_error_verbosity = 'default', and keep each entry's DETAIL",
      ],
      [
        this.cutValues > 1 && this.longestBytes >= SHORTEST_CUT_BYTES,
        `has ${plural(this.cutValues, 'value')} cut short`,
        'The real ones are longer. Set log_parameter_max_length = -1',
      ],
      [
        this.hasNoSessions,
        'does not say which session sent what',
        'Its transactions, settings and errors may be mixed up. Put %p in log_line_prefix, or export session_id too',
      ],
      [
        this.hasDroppedLines,
        'says that lines were dropped',
        'The system that carried it limits their rate. Set logging_collector = on',
      ],
    ];
    return gaps
      .filter(([isSo]) => isSo)
      .map(([, what, effect]) => ({ what: `${source} ${what}`, effect: `${effect}, and log again.` }));
  }
}

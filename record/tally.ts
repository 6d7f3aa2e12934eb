// What has been heard so far, for the live view. Its size does not grow with the recording's.
import { maxBy } from '../core/base/collections.ts';
import type { RecordingStatus } from '../core/contracts/record.ts';
import type { Dialect } from '../core/databases/index.ts';
import { shaper } from '../derive/queries/shapes.ts';
import { roleOf } from '../derive/traffic/roles.ts';
import type { Line } from '../engine/recording/format.ts';

const SECONDS_SHOWN = 120;
const MOST_KEPT = 10_000;
const LONGEST_REMEMBERED = 4000;
/** A lull is no sign that every kind has been seen, so it takes statements as well as time. */
const SETTLED_AFTER = { ms: 10_000, statements: 200, share: 0.2 };

export class Tally {
  private readonly shapesOf: ReturnType<typeof shaper>;
  private readonly seenTexts = new Set<string>();
  private readonly seenShapes = new Set<string>();
  private readonly fileOf = new Map<string | number, string>();
  private readonly statementsByFile = new Map<string, number>();
  private readonly seconds: RecordingStatus['seconds'] = [];
  private second = { statements: 0, newKinds: 0 };
  private totals = { statements: 0, failed: 0, kinds: 0 };
  private elapsedMs = 0;
  private lastNew = { statements: 0, ms: 0 };

  constructor(dialect: Dialect) {
    this.shapesOf = shaper(dialect === 'postgres' ? 'log' : dialect);
  }

  get busiestDatabase(): string | undefined {
    return maxBy([...this.statementsByFile], ([, statements]) => statements)?.[0];
  }

  get status(): RecordingStatus {
    const { totals, elapsedMs, lastNew } = this;
    const since = { statements: totals.statements - lastNew.statements, ms: elapsedMs - lastNew.ms };
    const enough = Math.max(SETTLED_AFTER.statements, SETTLED_AFTER.share * totals.statements);
    const isSettled = since.ms >= SETTLED_AFTER.ms && since.statements >= enough;
    return { ...totals, elapsedMs, seconds: [...this.seconds], sinceNewKind: since, isSettled };
  }

  see(line: Line): void {
    if (line.type === 'open' && line.database) this.fileOf.set(line.connection, line.database);
    if (line.type === 'close') this.fileOf.delete(line.connection);
    if (this.fileOf.size > MOST_KEPT) this.fileOf.delete(this.fileOf.keys().next().value!);
    if (line.type !== 'statement') return;
    this.totals.statements++;
    this.second.statements++;
    if (line.error) this.totals.failed++;
    const file = this.fileOf.get(line.connection);
    if (file && this.statementsByFile.size < MOST_KEPT)
      this.statementsByFile.set(file, (this.statementsByFile.get(file) ?? 0) + 1);
    this.seeText(line.sql, line.values !== undefined);
  }

  endSecond(): void {
    this.elapsedMs += 1000;
    if (this.seconds.push(this.second) > SECONDS_SHOWN) this.seconds.shift();
    this.second = { statements: 0, newKinds: 0 };
  }

  private seeText(sql: string, willRecur: boolean): void {
    if (willRecur && this.seenTexts.has(sql)) return;
    if (willRecur && sql.length < LONGEST_REMEMBERED && this.seenTexts.add(sql).size > MOST_KEPT)
      this.seenTexts.clear();
    for (const { shape } of this.shapesOf(sql)) {
      const key = shape.slice(-LONGEST_REMEMBERED);
      if (this.seenShapes.has(key)) continue;
      if (this.seenShapes.size < MOST_KEPT) this.seenShapes.add(structuredClone(key));
      if (roleOf(shape, false) !== 'work') continue;
      this.totals.kinds++;
      this.second.newKinds++;
      this.lastNew = { statements: this.totals.statements, ms: this.elapsedMs };
    }
  }
}

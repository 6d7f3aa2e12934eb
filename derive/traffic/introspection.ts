// Most applications ask about their schema as they start, which is none of their traffic. Some ask with every request.
import { sum } from '../../core/base/collections.ts';

/** A monitor sends these at its own pace, whatever the application's. */
const OF_A_MONITOR =
  /\bpg_(stat\w*|locks|replication\w+|settings|\w+_size|database)\b(?<!pg_statistic\w*)|\b(reltuples|relpages|relfrozenxid)\b/i;
const FEWEST_SIGHTINGS = 10;
/** Of all the time, or of the statements where there are no durations. Less is not worth a second reading of the log. */
const LEAST_SHARE = 0.03;

interface Seen {
  /** As places among all statements. */
  first: number;
  last: number;
  statements: number;
  ms: number;
}

export class Introspection {
  private readonly seen = new Map<string, Seen>();
  private readonly all = { statements: 0, ms: 0 };

  /** `question` is the shape of one that asks about the server or the schema. */
  see(ms: number, question?: string): void {
    const place = this.all.statements++;
    this.all.ms += ms;
    if (question === undefined) return;
    const { first = place, statements = 0, ms: earlierMs = 0 } = this.seen.get(question) ?? {};
    this.seen.set(question, { first, last: place, statements: statements + 1, ms: earlierMs + ms });
  }

  /** The shapes that go on through most of the log, if together they matter. */
  get habitual(): Set<string> {
    const lasting = [...this.seen].filter(
      ([shape, { first, last, statements }]) =>
        statements >= FEWEST_SIGHTINGS && 2 * (last - first) > this.all.statements && !OF_A_MONITOR.test(shape),
    );
    const measure = this.all.ms > 0 ? 'ms' : 'statements';
    const share = sum(lasting.map(([, seen]) => seen[measure])) / this.all[measure];
    return new Set(share >= LEAST_SHARE ? lasting.map(([shape]) => shape) : []);
  }
}

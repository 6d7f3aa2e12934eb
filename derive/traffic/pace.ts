// How busy the application was: operations a second in the log's busiest stretch, and its connections.
import type { LoggedTraffic } from '../../core/plan/traffic.ts';
import { mostAtOnce } from './habits.ts';

const SHORTEST_LOG_S = 3;
const FEWEST_OPERATIONS = 30;
const [SHORT_STRETCH_S, LONG_STRETCH_S] = [10, 60];
/** From this length, a log has room for the long stretch. */
const LONG_LOG_S = 600;
/** Of seconds and of sessions, so that memory stays flat. */
const MOST_KEPT = 500_000;

export class Pace {
  private readonly bySecond = new Map<number, number>();
  private readonly sessions = new Map<string, { firstMs: number; lastMs: number }>();
  private firstMs = Infinity;
  private lastMs = -Infinity;
  private operations = 0;

  /** An operation began. */
  see(session: string, atMs: number, endMs: number): void {
    const second = Math.floor(atMs / 1000);
    const count = this.bySecond.get(second) ?? 0;
    if (count > 0 || this.bySecond.size < MOST_KEPT) this.bySecond.set(second, count + 1);
    this.operations++;
    this.firstMs = Math.min(this.firstMs, atMs);
    this.lastMs = Math.max(this.lastMs, atMs);
    const known = this.sessions.get(session);
    if (known) known.lastMs = Math.max(known.lastMs, endMs);
    else if (this.sessions.size < MOST_KEPT)
      this.sessions.set(structuredClone(session), { firstMs: atMs, lastMs: endMs });
  }

  /** When the last operation began, if the log has times. */
  get endMs(): number | undefined {
    return this.operations > 0 ? this.lastMs : undefined;
  }

  /** `share` of the operations are in the workload. */
  traffic(share: number): LoggedTraffic {
    if (this.operations === 0) return { unknown: 'no times' };
    const spanS = (this.lastMs - this.firstMs) / 1000;
    if (spanS < SHORTEST_LOG_S) return { unknown: 'too short' };
    if (this.operations < FEWEST_OPERATIONS) return { unknown: 'too quiet' };
    const stretchS = spanS >= LONG_LOG_S ? LONG_STRETCH_S : Math.min(spanS, SHORT_STRETCH_S);
    const perSecond = (spanS <= stretchS ? this.operations - 1 : this.busiest(stretchS)) / stretchS;
    return {
      perSecond: Number((share * perSecond).toPrecision(4)),
      stretchSeconds: Math.round(stretchS),
      connections: mostAtOnce([...this.sessions.values()]),
    };
  }

  private busiest(stretchS: number): number {
    let most = 0;
    for (const first of this.bySecond.keys()) {
      let count = 0;
      for (let second = first; second < first + stretchS; second++) count += this.bySecond.get(second) ?? 0;
      most = Math.max(most, count);
    }
    return most;
  }
}

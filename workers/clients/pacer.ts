import { Random } from '../../core/script/random.ts';
import { endCell, nextDueCell, OPS_CLAIMED } from '../../core/contracts/shared-memory.ts';
import type { Job, Window } from '../messages.ts';

/** Hands out operations from counters that all threads share, so that any free client takes the next one. */
export class Pacer {
  private readonly window: Window;
  private readonly words: Int32Array;
  private readonly nextDueNs: BigInt64Array;
  private readonly toldEndMs: Float64Array;
  private readonly windowStartNs: bigint;
  private readonly random: Random;
  private roundingNs = 0;

  constructor({ control, assignment, spec: { seeding } }: Job, window: Window) {
    this.window = window;
    this.words = new Int32Array(control);
    this.nextDueNs = nextDueCell(control);
    this.toldEndMs = endCell(control);
    this.windowStartNs = BigInt(Math.ceil((window.startMs - window.warmupStartMs) * 1e6));
    // By its first client, which no thread of any process or machine shares.
    this.random = new Random(
      seeding.seed,
      ...seeding.stream,
      -1 - (seeding.part?.firstClient ?? 0) - ('share' in assignment ? assignment.share.firstClient : 0),
    );
  }

  /** Whether another operation may be attempted. */
  claim(nowMs: number): boolean {
    const { window } = this;
    if (window.ops !== undefined) return Atomics.add(this.words, OPS_CLAIMED, 1) < window.ops;
    if (window.endMs === Infinity) window.endMs = this.toldEndMs[0] || Infinity;
    return nowMs < window.endMs;
  }

  /** When the next operation of a fixed rate is due. That may be long past. */
  takeDueMs(nowMs: number): number {
    const { rate, poisson, shiftsMs, warmupStartMs, startMs } = this.window;
    // What the warm-up left undone is dropped, so that the window starts with no backlog.
    for (let dueNs; nowMs >= startMs && (dueNs = Atomics.load(this.nextDueNs, 0)) < this.windowStartNs;) {
      Atomics.compareExchange(this.nextDueNs, 0, dueNs, this.windowStartNs);
    }
    const exactGapNs = (1e9 / rate!) * (poisson ? this.random.exponential() : 1) + this.roundingNs;
    const gapNs = Math.ceil(exactGapNs);
    this.roundingNs = exactGapNs - gapNs;
    const dueMs = Number(Atomics.add(this.nextDueNs, 0, BigInt(gapNs))) / 1e6;
    return warmupStartMs + dueMs + (shiftsMs ? shiftsMs[Math.round((dueMs * rate!) / 1000) % shiftsMs.length]! : 0);
  }
}

import { clockMs } from '../../../core/base/clock.ts';
import type { MachineSeen } from '../../../core/why/attribute.ts';
import { againstQuota, availableCores } from '../../os/machine.ts';
import { CpuGauge, machineCpuClock } from '../cpu.ts';
import type { Interval } from './looks.ts';

/** How full this machine is, through each step of a window. */
export class BusyCores {
  private readonly clock: () => number;
  private readonly available: number;
  private gauge: CpuGauge | undefined;
  /** Undefined once stopped. */
  private window: Interval | undefined;

  /** `count` is how many cores the series is confined to, and `numbers` which. */
  constructor(numbers: readonly number[] | undefined, count: number | undefined) {
    this.clock = againstQuota(machineCpuClock(numbers), count);
    this.available = availableCores(count);
  }

  /** Returns how to stop. */
  start(window: Interval): () => void {
    this.window = window;
    this.gauge = new CpuGauge(this.clock, window.startMs, window.endMs);
    return () => {
      this.window = undefined;
      this.gauge?.read();
    };
  }

  /** Since this was last called. */
  take(): MachineSeen | undefined {
    const { gauge, window, available } = this;
    this.gauge = window && new CpuGauge(this.clock, clockMs(), window.endMs);
    return gauge && { available, busy: gauge.read() };
  }
}

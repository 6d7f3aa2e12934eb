import type { Span } from '../../core/plan/span.ts';
import type { Series } from '../../core/run/run.ts';
import type { Purpose, Sample } from '../../core/run/sample.ts';
import type { Companion } from './open-window.ts';

/** What one sample is to be. */
export interface Order {
  series: Series;
  clients: number;
  repeat: number;
  span: Span;
  script?: number;
  rate: number | undefined;
  /** A result, if absent. */
  purpose?: Purpose;
  /** Makes what runs beside the clients. The window is then open, and `span` only a guess at its length. */
  companion?: () => Companion;
  /** Given for a window that is to be saved as it goes. With nothing, it withdraws what it was given. */
  keep?: (part?: Sample) => Promise<void>;
}

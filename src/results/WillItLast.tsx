import { useState, type ReactNode } from 'react';
import { formatLength } from '../../core/base/format.ts';
import { sustaining, USUAL_SUSTAIN_MS } from '../../core/plan/one-point.ts';
import type { Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { OfferButton } from './OfferButton.tsx';

const LENGTHS_MS = [60_000, USUAL_SUSTAIN_MS, 3_600_000, 28_800_000, 86_400_000];

/** Starts a sustained run of one point. */
export function WillItLast({ run, point, onStart }: { run: Run; point: Point; onStart(): void }): ReactNode {
  const [sustainMs, setSustainMs] = useState(USUAL_SUSTAIN_MS);
  if (run.status === 'running') return null;
  return (
    <div className="row">
      <span onClick={onStart}>
        <OfferButton run={run} offer={{ label: 'Will it last?', changes: sustaining(run, point, sustainMs) }} />
      </span>
      <select
        aria-label="How long to sustain it"
        value={sustainMs}
        onChange={({ target }) => setSustainMs(Number(target.value))}
      >
        {LENGTHS_MS.map((ms) => (
          <option key={ms} value={ms}>
            for {formatLength(ms)}
          </option>
        ))}
      </select>
    </div>
  );
}

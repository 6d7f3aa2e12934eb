import { useEffect, useEffectEvent, type ReactNode } from 'react';
import { formatBytes } from '../../core/base/format.ts';
import type { KeptSeed } from '../../core/contracts/engine.ts';
import { call } from '../api.ts';
import { useJob } from '../state/use-job.ts';

export function KeptSeeds(): ReactNode {
  const job = useJob<KeptSeed[]>();
  const list = useEffectEvent(() => job.start(() => call('listSeeds')));
  useEffect(() => list(), []);
  const clear = (): void => job.start(() => call('clearSeeds').then(() => call('listSeeds')));
  const seeds = job.result ?? [];
  return (
    <dl className="diagnoses">
      <div>
        <dt>Kept data</dt>
        <dd>
          {seeds
            .map((each) => `${each.workloads.join(', ')} on ${each.database}, ${formatBytes(each.bytes)}`)
            .join('; ') || 'none'}
          <small className={job.problem && 'field-error'}>
            {job.problem?.message ?? 'Large seeded databases are kept, so that the next run starts at once.'}
          </small>
          {seeds.length > 0 && <button onClick={clear}>Clear kept data</button>}
        </dd>
      </div>
    </dl>
  );
}

import type { ReactNode } from 'react';
import { formatKhz, formatTimeSpan } from '../../core/base/format.ts';
import { call } from '../api.ts';
import { liveStore, progressStore } from '../state/activity.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';

/** The only part that a tick repaints. Nothing in it is animated, which would take CPU from the measurement. */
export function Progress(): ReactNode {
  const { name, queued } = useStore(liveStore);
  const { activity, share, remainingMs, liveKhz } = useStore(progressStore);
  if (!name) return null;
  return (
    <section className="progress" aria-label="Measuring">
      <div className="row">
        <b>{liveKhz === undefined ? 'Measuring' : formatKhz(liveKhz)}</b>
        <small>{remainingMs !== undefined && `${formatTimeSpan(remainingMs)} left`}</small>
      </div>
      <progress aria-label="Progress of the run" value={share} />
      <small className="activity" title={activity}>
        {activity}
      </small>
      {queued.length > 0 && (
        <button className="quiet" title={queued.join('\n')} onClick={() => attempt(() => call('clearQueue'))}>
          Clear {queued.length} queued
        </button>
      )}
    </section>
  );
}

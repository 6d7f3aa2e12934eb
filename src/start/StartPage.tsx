// The first screen: the user's application, a preset, or recent work. Nothing runs until the user asks.
import type { ReactNode } from 'react';
import { formatDate, plural } from '../../core/base/format.ts';
import { Icon, type IconName } from '../controls/Icon.tsx';
import { Section } from '../controls/Section.tsx';
import { catalogStore } from '../state/catalog.ts';
import { historyStore } from '../state/history.ts';
import { useStore } from '../state/store.ts';
import { dialogStore, showApplication, showRuns } from '../state/view.ts';
import { Presets, PresetSubject } from './Presets.tsx';

const MOST_RECENT_RUNS = 3;

function Way({
  icon,
  title,
  detail,
  onClick,
}: {
  icon: IconName;
  title: string;
  detail: string;
  onClick(): void;
}): ReactNode {
  return (
    <li>
      <Icon name={icon} />
      <div>
        <button className="entry" onClick={onClick}>
          {title}
        </button>
        <small>{detail}</small>
      </div>
    </li>
  );
}

export function StartPage(): ReactNode {
  const recent = useStore(historyStore).slice(0, MOST_RECENT_RUNS);
  const { ownWorkloads } = useStore(catalogStore);
  return (
    <div className="start">
      <h2>What can your database take?</h2>
      <ul className="cards leading">
        <Way
          icon="database"
          title="Start from my database"
          detail="Record your application, or give its log, dump or file. Then ask how much more it can take, what is slow, and whether a migration will stall it."
          onClick={() => dialogStore.set({ kind: 'derive' })}
        />
      </ul>
      <Section title="Run a preset" tools={<PresetSubject />}>
        <Presets />
      </Section>
      {ownWorkloads.length + recent.length > 0 && (
        <Section title="Recent work">
          <ul className="cards recent">
            {ownWorkloads.map(({ name, scripts }) => (
              <Way
                key={name}
                icon="database"
                title={name}
                detail={plural(scripts.length, 'script')}
                onClick={() => showApplication(name)}
              />
            ))}
            {recent.map(({ id, name, startedAt, digest }) => (
              <Way
                key={id}
                icon="chart"
                title={digest?.headline || name}
                detail={formatDate(startedAt)}
                onClick={() => showRuns(id)}
              />
            ))}
          </ul>
        </Section>
      )}
    </div>
  );
}

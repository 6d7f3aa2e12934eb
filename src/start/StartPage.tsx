// The first screen, with three ways in: a preset, the user's database, and a saved run.
// Choosing one only shows it. Nothing runs until the user asks.
import type { ReactNode } from 'react';
import { formatDate } from '../../core/base/format.ts';
import { Icon, type IconName } from '../controls/Icon.tsx';
import { Section } from '../controls/Section.tsx';
import { deriveFromFile } from '../plan/pickers.tsx';
import { perform } from '../state/commands.ts';
import { historyStore } from '../state/history.ts';
import { useStore } from '../state/store.ts';
import { dialogStore, showRuns } from '../state/view.ts';
import { Presets } from './Presets.tsx';
import { KeptWorkloads, PresetSubject } from './KeptWorkloads.tsx';

interface WayProps {
  icon: IconName;
  title: string;
  detail: string;
  onClick(): void;
}

function Way({ icon, title, detail, onClick }: WayProps): ReactNode {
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
  const [latest] = useStore(historyStore);
  return (
    <div className="start">
      <h2>How will your application do on SQLite or PostgreSQL?</h2>
      <Section title="Run a preset" tools={<PresetSubject />}>
        <Presets />
      </Section>
      <div className="ways">
        <Section title="Use my database">
          <ul className="cards">
            <Way
              icon="database"
              title="Start from my database"
              detail="Its tables and queries, on both"
              onClick={() => dialogStore.set({ kind: 'derive' })}
            />
            <Way
              icon="machine"
              title="Connect to a server"
              detail="Your PostgreSQL, in scratch space"
              onClick={() => dialogStore.set({ kind: 'connection', url: '' })}
            />
            <Way icon="file" title="Open a SQLite file" detail="Its own tables, on a copy" onClick={deriveFromFile} />
            <Way
              icon="code"
              title="Write my own SQL"
              detail="Tables, rows and queries"
              onClick={() => perform('new-workload')}
            />
          </ul>
        </Section>
        <KeptWorkloads />
        <Section title="Open a saved run">
          <ul className="cards">
            {latest && (
              <Way
                icon="chart"
                title="The latest run"
                detail={formatDate(latest.startedAt)}
                onClick={() => showRuns(latest.id)}
              />
            )}
            <Way
              icon="import"
              title="An exported run"
              detail="Or drop one on the window"
              onClick={() => perform('import')}
            />
          </ul>
        </Section>
      </div>
    </div>
  );
}

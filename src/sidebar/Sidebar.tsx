// What the user keeps, and what is being measured. It stays in view on every page.
import type { ReactNode } from 'react';
import { Icon } from '../controls/Icon.tsx';
import { perform } from '../state/commands.ts';
import { useStore } from '../state/store.ts';
import { showStart, viewStore } from '../state/view.ts';
import { Progress } from './Progress.tsx';
import { RunList } from './RunList.tsx';

export function Sidebar(): ReactNode {
  const { isStart } = useStore(viewStore);
  return (
    <nav className="sidebar" aria-label="Pages and runs">
      <header>
        <img src="./icon.png" width={22} height={22} alt="" />
        <h1>Kilohertz</h1>
      </header>
      <ul className="entries pages">
        <li className={isStart ? 'current' : undefined}>
          <button className="entry" aria-current={isStart && 'page'} onClick={showStart}>
            <Icon name="home" /> Start
          </button>
        </li>
        <li>
          <button className="entry" onClick={() => perform('new-workload')}>
            <Icon name="plus" /> New workload
          </button>
        </li>
        <li>
          <button className="entry" onClick={() => perform('doctor')}>
            <Icon name="machine" /> This machine
          </button>
        </li>
      </ul>
      <RunList />
      <Progress />
    </nav>
  );
}

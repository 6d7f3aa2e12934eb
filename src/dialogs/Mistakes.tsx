import type { ReactNode } from 'react';
import { groupsOf } from '../../core/base/collections.ts';
import { mistakeText, type Mistake } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';

export function Mistakes({ mistakes, onPick }: { mistakes: Mistake[]; onPick(mistake: Mistake): void }): ReactNode {
  const distinct = groupsOf(mistakes, mistakeText).map(([first]) => first);
  if (distinct.length === 0) return null;
  return (
    <section>
      <h3 role="status">{plural(distinct.length, 'problem')}</h3>
      <ul className="mistakes" aria-label="Problems">
        {distinct.map((mistake) => (
          <li key={mistakeText(mistake)}>
            <button className="quiet" onClick={() => onPick(mistake)}>
              {mistake.source}, line {mistake.line}
            </button>
            <p>{mistake.reason}</p>
          </li>
        ))}
      </ul>
    </section>
  );
}

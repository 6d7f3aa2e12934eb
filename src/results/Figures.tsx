import type { ReactNode } from 'react';
import type { Figure } from '../../core/conclusions/statement.ts';

export function Figures({ figures }: { figures: Figure[] }): ReactNode {
  return (
    <ul className="figures">
      {figures.map(({ value, label, detail }, index) => (
        <li key={index} title={[label, detail].filter(Boolean).join(', ')}>
          <b>{value}</b>
          <span className="one-line">{label}</span>
          <small className="one-line">{detail}</small>
        </li>
      ))}
    </ul>
  );
}

import { Fragment, type ReactNode } from 'react';
import { diffKindOf, type Block } from '../../core/export/blocks.ts';
import { noteText } from '../../core/report/note.ts';
import { call } from '../api.ts';
import { attempt, toast } from '../state/toasts.ts';
import { DataTable } from './DataTable.tsx';

interface Props {
  blocks: readonly Block[];
  /** Names its tables, and makes its headings those of a section. */
  label?: string;
  /** Draws a block that needs more than words, or leaves it with undefined. */
  draw?(block: Block): ReactNode;
}

const listOf = (items: readonly string[]): ReactNode => (
  <ul className="items">
    {items.map((item, at) => (
      <li key={at}>{item}</li>
    ))}
  </ul>
);

function shown(block: Block, props: Props): ReactNode {
  switch (block.kind) {
    case 'heading':
      return props.label ? <h4>{block.text}</h4> : <h3>{block.text}</h3>;
    case 'headline':
    case 'paragraph':
      return <p>{block.text}</p>;
    case 'warning':
      return <p className="banner">{block.text}</p>;
    case 'code': {
      const copy = (): Promise<void> => call('copyText', block.text).then(() => toast({ text: 'Copied the SQL.' }));
      return (
        <div className="code-block">
          <pre tabIndex={0}>{block.text}</pre>
          {block.language === 'sql' && <button onClick={() => attempt(copy)}>Copy</button>}
        </div>
      );
    }
    case 'diff':
      return (
        <figure className="sql-diff">
          <pre tabIndex={0}>
            {block.lines.map((line, at) => (
              <span key={at} className={diffKindOf(line)}>{`${line}\n`}</span>
            ))}
          </pre>
        </figure>
      );
    case 'figures':
      return listOf(
        block.figures.map(({ value, label, detail }) => `${value} ${label}${detail ? ` (${detail})` : ''}`),
      );
    case 'list':
      return listOf(block.items);
    case 'notes':
      return listOf(block.notes.map(noteText));
    case 'folded':
      return (
        <details>
          <summary>{block.title}</summary>
          <Report {...props} blocks={block.blocks} />
        </details>
      );
    case 'table':
      return <DataTable label={props.label ?? block.table.columns[0]!.title} table={block.table} />;
    case 'chart':
      return null;
  }
}

/** A report's words and tables. */
export const Report = (props: Props): ReactNode => (
  <div className="report">
    {props.blocks.map((block, at) => (
      <Fragment key={at}>{props.draw?.(block) ?? shown(block, props)}</Fragment>
    ))}
  </div>
);

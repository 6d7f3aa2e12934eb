import type { ReactNode } from 'react';
import type { Block } from '../../core/export/blocks.ts';
import { DataTable } from './DataTable.tsx';

function shown(block: Block, key: number): ReactNode {
  switch (block.kind) {
    case 'heading':
      return <h3 key={key}>{block.text}</h3>;
    case 'paragraph':
      return <p key={key}>{block.text}</p>;
    case 'code':
      return <pre key={key}>{block.text}</pre>;
    case 'list':
      return (
        <ul key={key}>
          {block.items.map((item, at) => (
            <li key={at}>{item}</li>
          ))}
        </ul>
      );
    case 'table':
      return <DataTable key={key} label={block.table.columns[0]!.title} table={block.table} />;
    default:
      return null;
  }
}

/** A report's words and tables. */
export const Report = ({ blocks }: { blocks: readonly Block[] }): ReactNode => (
  <div className="report">{blocks.map(shown)}</div>
);

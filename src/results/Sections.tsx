// Draws the sections of a report, whoever brought them.
import { Fragment, type ReactNode } from 'react';
import type { Block } from '../../core/export/blocks.ts';
import type { Section as ReportSection } from '../../core/report/report.ts';
import type { Run } from '../../core/run/run.ts';
import { Report } from '../controls/Report.tsx';
import { Section } from '../controls/Section.tsx';
import { ChartView } from './ChartView.tsx';
import { Notes } from './Notes.tsx';

interface Props {
  sections: readonly ReportSection[];
  /** The run whose plan an offer changes. */
  run: Run;
  /** In place of the sections that have these ids. */
  views?: Partial<Record<NonNullable<ReportSection['id']>, ReactNode>>;
}

export function Sections({ sections, run, views = {} }: Props): ReactNode {
  return sections.map(({ id, title, caption, blocks }) => {
    if (id && id in views) return <Fragment key={title}>{views[id]}</Fragment>;
    function draw(block: Block): ReactNode {
      if (block.kind === 'notes') return <Notes label={title} notes={block.notes} run={run} />;
      if (block.kind !== 'chart') return undefined;
      return (
        <div className="section-chart">
          <ChartView chart={block.chart} whyEmpty="Nothing to draw yet." />
        </div>
      );
    }
    return (
      <Section key={title} title={title} note={caption}>
        <Report label={title} blocks={blocks} draw={draw} />
      </Section>
    );
  });
}

// A report is data. The terminal, Markdown, HTML and the window only draw it.
import type { Answer } from '../conclusions/statement.ts';
import { heading, notes, paragraph, type Block } from '../export/blocks.ts';

export interface Section {
  title: string;
  /** How to read it, in a sentence. */
  caption?: string;
  /** A section with none is left out. Its own headings are of level 3. */
  blocks: Block[];
  /** What the first screen has of it: the terminal's default, a pull request's open part, a run that is under way. */
  brief?: Block[];
  /** Lets the window draw it in a way of its own, with sorting or buttons. */
  id?: 'points' | 'queries' | 'changes' | 'tuning';
}

export interface Report {
  title: string;
  /** Which run, when and where. */
  byline?: string;
  /** Why it is not whole. */
  status?: string;
  answer: Answer;
  sections: Section[];
}

/** A section that the first screen has all of. */
export const leading = (title: string, blocks: Block[], caption?: string): Section => ({
  title,
  caption,
  blocks,
  brief: blocks,
});

export const hasBlocks = ({ blocks }: Section): boolean => blocks.length > 0;

/** The part of the answer that is always shown. */
export function answerBlocks({ status, answer }: Report): Block[] {
  const { headline, figures, overturning, sentences } = answer;
  return [
    ...(status ? [paragraph(status)] : []),
    ...(headline ? [{ kind: 'headline', text: `${headline}.` } as const] : []),
    ...(figures.length > 0 ? [{ kind: 'figures', figures } as const] : []),
    ...overturning.map(({ text }): Block => ({ kind: 'warning', text })),
    ...sentences.map(({ text }) => paragraph(text)),
  ];
}

export const detailBlocks = ({ answer: { qualifications } }: Report): Block[] =>
  qualifications.length > 0
    ? [{ kind: 'folded', title: 'Details', blocks: [{ kind: 'notes', notes: qualifications }] }]
    : [];

export const bodyOf = ({ caption, blocks }: Section): Block[] => [...(caption ? [paragraph(caption)] : []), ...blocks];

export const sectionBlocks = (section: Section): Block[] => [heading(2, section.title), ...bodyOf(section)];

export const titleBlocks = ({ title, byline }: Report): Block[] => [
  heading(1, title),
  ...(byline ? [paragraph(byline)] : []),
];

/** All of it, from top to bottom. */
export const wholeReport = (report: Report): Block[] => [
  ...titleBlocks(report),
  ...answerBlocks(report),
  ...detailBlocks(report),
  ...report.sections.flatMap(sectionBlocks),
];

/** The first screen is open, and each other section is a click away, as suits a comment on a pull request. */
export const foldedReport = (report: Report): Block[] => [
  ...titleBlocks(report),
  ...answerBlocks(report),
  ...notes(report.answer.qualifications),
  ...report.sections.filter(({ brief }) => brief).flatMap(sectionBlocks),
  ...report.sections
    .filter(({ brief, blocks }) => !brief && blocks.some(({ kind }) => kind !== 'chart'))
    .map((section): Block => ({ kind: 'folded', title: section.title, blocks: bodyOf(section) })),
];

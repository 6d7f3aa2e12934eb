import { useState, type ReactNode } from 'react';
import type { Answer, Sentence } from '../../core/conclusions/statement.ts';
import type { Run } from '../../core/run/run.ts';
import { Icon } from '../controls/Icon.tsx';
import { Figures } from './Figures.tsx';
import { OfferButton } from './OfferButton.tsx';
import { Section } from '../controls/Section.tsx';

/** More would push the chart past the fold. What overturns the headline comes first, and is never folded. */
const MOST_UNFOLDED = 2;

const roomIn = ({ overturning }: Answer): number => Math.max(1, MOST_UNFOLDED - overturning.length);

function Said({ sentence, run }: { sentence: Sentence; run: Run }): ReactNode {
  const { text, inWindow = text, offer } = sentence;
  return (
    <>
      <span title={inWindow}>{inWindow}</span> <OfferButton run={run} offer={offer} />
    </>
  );
}

/** The explanations that had no room above the chart. */
export function Explanations({ answer, run }: { answer: Answer; run: Run }): ReactNode {
  const left = answer.sentences.slice(roomIn(answer)).filter(({ explains }) => explains);
  return (
    left.length > 0 && (
      <Section title="Why">
        {left.map((sentence, index) => (
          <p key={index} className="row reason">
            <Said sentence={sentence} run={run} />
          </p>
        ))}
      </Section>
    )
  );
}

interface Props {
  answer: Answer;
  /** The run whose plan an offer changes. */
  run: Run;
  /** Stands for the headline until there is one. */
  whyNone: string;
  /** Links to what lies below the chart. */
  children?: ReactNode;
}

export function AnswerView({ answer, run, whyNone, children }: Props): ReactNode {
  const { headline, figures, sentences, overturning, qualifications } = answer;
  const [isOpen, setOpen] = useState(false);
  const room = roomIn(answer);
  const folded = [...sentences.slice(room).filter(({ explains }) => !explains), ...qualifications];
  const said = (sentence: Sentence): ReactNode => <Said sentence={sentence} run={run} />;
  return (
    <section className="answer" aria-label="Answer">
      <h2 title={headline} className={headline ? undefined : 'muted'}>
        {headline || whyNone}
      </h2>
      <div className="row figure-row">
        <Figures figures={figures} />
        {folded.length > 0 && (
          <button className="quiet unfolds" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            Details
          </button>
        )}
        {children}
      </div>
      {overturning.length > 0 && (
        <div className="overturning">
          <Icon name="warning" />
          {overturning.map((sentence, index) => (
            <p key={index}>{said(sentence)}</p>
          ))}
        </div>
      )}
      {sentences.slice(0, room).map((sentence, index) => (
        <p key={index}>{said(sentence)}</p>
      ))}
      <ul className="qualifications" hidden={!isOpen}>
        {folded.map((sentence, index) => (
          <li key={index}>{said(sentence)}</li>
        ))}
      </ul>
    </section>
  );
}

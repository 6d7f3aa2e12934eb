import { useState, type ReactNode } from 'react';
import type { Answer, Sentence } from '../../core/conclusions/statement.ts';
import type { Run } from '../../core/run/run.ts';
import { Icon } from '../controls/Icon.tsx';
import { Figures } from './Figures.tsx';
import { OfferButton } from './OfferButton.tsx';

/** More would push the chart past the fold. What overturns the headline comes first, and is never folded. */
const MOST_UNFOLDED = 2;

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
  const room = Math.max(1, MOST_UNFOLDED - overturning.length);
  const folded = [...sentences.slice(room), ...qualifications];
  const said = ({ text, offer }: Sentence): ReactNode => (
    <>
      <span title={text}>{text}</span> <OfferButton run={run} offer={offer} />
    </>
  );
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

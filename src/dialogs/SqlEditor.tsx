import { PostgreSQL, sql, SQLite } from '@codemirror/lang-sql';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import type { Dialect } from '../../core/databases/index.ts';

const COLORS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent-text)' },
  { tag: [tags.string, tags.number, tags.bool, tags.null], color: 'var(--good)' },
  { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--warning)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

interface Props {
  label: string;
  dialect: Dialect;
  /** Read when it mounts. Give it a new key to show other text. */
  initialText: string;
  mistake: { line: number; reason: string } | undefined;
  onChange(text: string): void;
}

export function SqlEditor({ label, dialect, initialText, mistake, onChange }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: parent.current!,
        doc: initialText,
        extensions: [
          basicSetup,
          sql({ dialect: dialect === 'sqlite' ? SQLite : PostgreSQL, upperCaseKeywords: true }),
          syntaxHighlighting(COLORS),
          lintGutter(),
          EditorView.lineWrapping,
          EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
          EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
        ],
      }),
  );
  useEffect(() => {
    const view = (editor.current = create());
    return () => view.destroy();
  }, []);

  const { line, reason } = mistake ?? {};
  useEffect(() => {
    const view = editor.current!;
    const marked =
      line === undefined ? undefined : view.state.doc.line(Math.max(1, Math.min(line, view.state.doc.lines)));
    view.dispatch(
      setDiagnostics(
        view.state,
        marked ? [{ from: marked.from, to: marked.to, severity: 'error', message: reason! }] : [],
      ),
    );
  }, [line, reason]);

  return <div ref={parent} className="sql-editor" />;
}

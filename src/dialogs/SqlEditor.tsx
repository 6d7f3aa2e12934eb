import { PostgreSQL, sql, SQLite } from '@codemirror/lang-sql';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics } from '@codemirror/lint';
import { tags } from '@lezer/highlight';
import { basicSetup, EditorView } from 'codemirror';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import type { Dialect } from '../../core/databases/index.ts';
import { mistakeText, type Mistake } from '../../core/base/errors.ts';

const COLORS = HighlightStyle.define([
  { tag: tags.keyword, color: 'var(--accent-text)' },
  { tag: [tags.string, tags.number, tags.bool, tags.null], color: 'var(--good)' },
  { tag: [tags.typeName, tags.standard(tags.name)], color: 'var(--warning)' },
  { tag: tags.comment, color: 'var(--muted)' },
]);

type Typing = { matchBefore(pattern: RegExp): { from: number } | null };

const completing = (variables: readonly string[]) => (typing: Typing) => {
  const typed = typing.matchBefore(/(?<!:):\w*/);
  return typed && { from: typed.from + 1, options: variables.map((label) => ({ label, type: 'variable' })) };
};

interface Props {
  label: string;
  dialect: Dialect;
  /** Read when it mounts. Give it a new key to show other text. */
  initialText: string;
  mistakes?: readonly Mistake[];
  /** The names to offer after a colon. Read when it mounts. */
  variables?: readonly string[];
  onChange(text: string): void;
}

export function SqlEditor({ label, dialect, initialText, mistakes = [], variables = [], onChange }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const language = dialect === 'sqlite' ? SQLite : PostgreSQL;
  const changed = useEffectEvent(onChange);
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: parent.current!,
        doc: initialText,
        extensions: [
          basicSetup,
          sql({ dialect: language, upperCaseKeywords: true }),
          language.language.data.of({ autocomplete: completing(variables) }),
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

  const mark = useEffectEvent(() => {
    const { state } = editor.current!;
    const diagnostics = mistakes.map(({ line, reason }) => {
      const { from, to } = state.doc.line(Math.max(1, Math.min(line, state.doc.lines)));
      return { from, to, severity: 'error' as const, message: reason };
    });
    editor.current!.dispatch(setDiagnostics(state, diagnostics));
  });
  const marks = mistakes.map(mistakeText).join();
  useEffect(() => mark(), [marks]);

  return <div ref={parent} className="sql-editor" />;
}

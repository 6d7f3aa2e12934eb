import { useState, type ReactNode } from 'react';
import type { ChartOptions } from '../../core/chart/spec.ts';
import { EXPORT_FORMATS, type Comparing, type ExportFormat } from '../../core/export/index.ts';
import { call } from '../api.ts';
import { Dropdown } from '../controls/Dropdown.tsx';
import { attempt, toast } from '../state/toasts.ts';
import { useThemeName } from '../state/use-theme.ts';
import { Check } from '../controls/fields.tsx';

const USUAL: ExportFormat[] = ['png', 'csv', 'html'];

export function ExportMenu({
  ids,
  chart,
  comparing,
}: {
  ids: string[];
  chart: ChartOptions;
  comparing?: Comparing;
}): ReactNode {
  const [withData, setWithData] = useState(false);
  const onScreen = useThemeName();
  const other = onScreen === 'dark' ? 'light' : 'dark';
  const item = (label: string, format: ExportFormat, toClipboard = false, theme = onScreen): ReactNode => {
    const send = async (): Promise<void> => {
      const place = await call('exportRuns', { ids, format, toClipboard, theme, chart, comparing, withData });
      // Asked for each time, so that it is never left on by mistake.
      setWithData(false);
      if (place) toast({ text: `${toClipboard ? 'Copied' : 'Saved'} to ${place}` });
    };
    return (
      <button key={label} onClick={() => attempt(send)}>
        {label}
      </button>
    );
  };
  const formats = (Object.keys(EXPORT_FORMATS) as ExportFormat[]).filter((format) => comparing || format !== 'changes');
  const saving = (isUsual: boolean): ReactNode =>
    formats
      .filter((format) => USUAL.includes(format) === isUsual)
      .map((format) => item(`${EXPORT_FORMATS[format].name}…`, format));
  return (
    <Dropdown summary="Export">
      {saving(true)}
      {item('Copy chart', 'png', true)}
      {item('Copy Markdown report', 'markdown', true)}
      <hr />
      <details>
        <summary>Other formats</summary>
        {saving(false)}
        {item(`PNG in ${other}…`, 'png', false, other)}
        {item(`SVG in ${other}…`, 'svg', false, other)}
        {item('Copy chart as SVG', 'svg', true)}
      </details>
      <Check
        label="Include my data"
        detail="Rows and values, for the next export"
        checked={withData}
        onChange={setWithData}
      />
    </Dropdown>
  );
}

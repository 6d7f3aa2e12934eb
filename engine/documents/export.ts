import { forSpreadsheets } from '../../core/export/csv.ts';
import { EXPORT_FORMATS, exportText, type ExportFormat, type ExportOptions } from '../../core/export/index.ts';
import type { Run } from '../../core/run/run.ts';
import { bundlePath } from '../paths.ts';
import type { Shared } from './sharing.ts';

const PNG_ZOOM = 2;

export async function svgToPng(svg: string): Promise<Buffer> {
  const { Resvg } = await import('@resvg/resvg-js');
  // The bundled font makes a chart the same on a bare server. The system's are searched only for scripts that it lacks.
  const font = {
    fontFiles: ['regular', 'semibold'].map((weight) => bundlePath(`inter-${weight}.ttf`)),
    defaultFontFamily: 'Inter',
    loadSystemFonts: /[\u0530-\u1dff\u2e80-\uffff]/.test(svg),
  };
  return new Resvg(svg, { font, fitTo: { mode: 'zoom', value: PNG_ZOOM } }).render().asPng();
}

/** An export as it goes into a file. */
export async function exportContents(
  runs: readonly Shared<Run>[],
  format: ExportFormat,
  options?: ExportOptions,
): Promise<string | Buffer> {
  if (format === 'png') return svgToPng(exportText(runs, 'svg', options));
  const text = exportText(runs, format, options);
  return EXPORT_FORMATS[format].extension === 'csv' ? forSpreadsheets(text) : text;
}

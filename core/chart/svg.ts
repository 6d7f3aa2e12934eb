import { escapeMarkup, oneLine } from '../base/text.ts';
import { hasRoomOnLeft, ticksThatFit } from './axes.ts';
import {
  barMarks,
  EM_PER_CHARACTER,
  guideStroke,
  label,
  line,
  mark,
  noteMarks,
  swatchMarks,
  traceMarker,
  traceStroke,
  whiskerMarks,
} from './marks.ts';
import type { Attributes, Mark, Scale } from './marks.ts';
import { columnsFor, OWN_AXIS, type Band, type Chart, type Dot, type Panel } from './spec.ts';
import { lookOf, type Theme } from './theme.ts';
import { leastHeightOf, rowBoxesOf, type Box } from './rows.ts';

const CHART_WIDTH = 960;
const MARGIN = 28;
const Y_LABEL_WIDTH = 22;
const TICK_WIDTH = 46;
const LEGEND_ROW = 22;
const ROWS_SPARE = 220;

function element(name: string, attributes: Attributes, content: string): string {
  const text = (value: string | number): string =>
    typeof value === 'number' ? String(Math.round(value * 10) / 10) : escapeMarkup(value);
  const written = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined
      ? []
      : ` ${key.replace(/(?<!^view)[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}="${text(value)}"`,
  );
  return `<${name}${written.join('')}>${content}</${name}>`;
}

function bandMarks(
  { from, to, label: text, isWarning }: Band,
  index: number,
  theme: Theme,
  x: Scale,
  box: Box,
): Mark[] {
  const [left, width] = [x(from), Math.max(2, x(to) - x(from))];
  if (!isWarning)
    return [
      mark('rect', {
        x: left,
        y: box.top,
        width,
        height: box.height,
        fill: theme.muted,
        fillOpacity: index % 2 ? 0.1 : 0.2,
      }),
      label(text, 11, 999, { x: left + 4, y: box.top + 13, fill: theme.text }),
    ];
  const y = box.top + 24;
  return [
    line(left, y, left + width, y, { stroke: theme.warning, strokeWidth: 3 }),
    label(text, 11, 999, { x: left - 6, y: y + 4, textAnchor: 'end', fill: theme.warning, fontWeight: 600 }),
  ];
}

/** Text that names no colour is meant to inherit the theme's muted one. */
function panelMarks(chart: Chart, panel: Panel, theme: Theme, box: Box): Mark[] {
  const { left, top, width, height } = box;
  const x: Scale = (at) => left + ((at - chart.x.min) / (chart.x.max - chart.x.min)) * width;
  const { min, max, ticks } = panel.y ?? chart.y;
  const y: Scale = (at) => top + height - ((at - min) / (max - min)) * height;
  const extras = (dot: Dot, color: string): Mark[] => [
    ...whiskerMarks(dot, color, x, y),
    ...noteMarks(dot, theme, x(dot.x), y(dot.y)),
  ];
  return [
    ...(panel.bands ?? []).flatMap((band, index) => bandMarks(band, index, theme, x, box)),
    ...ticks.flatMap(({ at, label: text }) => [
      line(left, y(at), left + width, y(at), { stroke: theme.grid }),
      label(text, 11, 99, { x: left - 8, y: y(at) + 4, textAnchor: 'end' }),
    ]),
    ...(chart.isInRows && panel !== chart.panels.at(-1) ? [] : ticksThatFit(chart.x, width)).map(
      ({ at, label: text }) => label(text, 11, 99, { x: x(at), y: top + height + 18, textAnchor: 'middle' }),
    ),
    ...panel.guides.flatMap(({ axis, at, label: text }) => {
      if (axis === 'y')
        return [
          line(left, y(at), left + width, y(at), guideStroke(theme)),
          label(text, 11, width, { x: left + 4, y: y(at) - 5 }),
        ];
      const side = hasRoomOnLeft(chart.x, at) ? { x: x(at) - 4, textAnchor: 'end' } : { x: x(at) + 4 };
      return [
        line(x(at), top, x(at), top + height, guideStroke(theme)),
        label(text, 11, 999, { y: top + 13, ...side }),
      ];
    }),
    ...panel.bars.map((bar) => {
      const [start, end] = [x(bar.x - bar.halfWidth), x(bar.x + bar.halfWidth)];
      const area = { x: start, y: y(bar.y), width: end - start, height: y(bar.from) - y(bar.y) };
      return mark('rect', { ...area, fill: lookOf(bar.style, theme).color });
    }),
    ...barMarks(panel.bars, theme, x, y),
    ...panel.traces.flatMap((trace) => {
      const { dots, style } = trace;
      const points = dots.map((dot) => `${x(dot.x).toFixed(1)},${y(dot.y).toFixed(1)}`).join(' ');
      return [
        mark('polyline', { points, fill: 'none', ...traceStroke(style, theme), strokeLinejoin: 'round' }),
        ...dots.flatMap((dot, index) =>
          traceMarker(trace, index, theme, x(dot.x), y(dot.y)).flatMap((marker) => [
            ...extras(dot, lookOf(style, theme).color),
            marker,
          ]),
        ),
      ];
    }),
  ];
}

export const rowMarks = (chart: Chart, theme: Theme, area: Box): Mark[] =>
  rowBoxesOf(chart.panels, area).flatMap((box, row) => [
    label(chart.panels[row]!.title, 12, box.width, { x: box.left, y: box.top - 7, fill: theme.text, fontWeight: 600 }),
    ...panelMarks(chart, chart.panels[row]!, theme, box),
  ]);

function drawLegend(chart: Chart, theme: Theme, top: number): { parts: Mark[]; bottom: number } {
  const { shared, entries } = chart.legend;
  const heading = shared ? [label(shared, 12, CHART_WIDTH - 2 * MARGIN, { x: MARGIN, y: top })] : [];
  let [x, y] = [MARGIN, top + heading.length * LEGEND_ROW];
  const parts = entries.flatMap(({ label: text, style, isBar = chart.hasBars }) => {
    const width = 44 + text.length * 12 * EM_PER_CHARACTER;
    if (x > MARGIN && x + width > CHART_WIDTH - MARGIN) [x, y] = [MARGIN, y + LEGEND_ROW];
    const key = swatchMarks(style, isBar, theme, x, y - 4);
    const name = label(text, 12, CHART_WIDTH - 2 * MARGIN - 30, { x: x + 30, y, fill: theme.text });
    x += width;
    return [...key, name];
  });
  return { parts: [...heading, ...parts], bottom: y };
}

/** A chart as one self-contained SVG, with its title, legend and machine inside and every colour written out. */
export function chartSvg(chart: Chart, theme: Theme): string {
  const textWidth = CHART_WIDTH - 2 * MARGIN;
  const { conclusion } = chart;
  const lead = conclusion ?? chart.title;
  const legend = drawLegend(chart, theme, conclusion ? 88 : 68);
  const panels: Panel[] = chart.panels.length > 0 ? chart.panels : [{ title: '', traces: [], bars: [], guides: [] }];
  const columns = columnsFor(panels.length, textWidth - 60);
  const rows = Math.ceil(panels.length / columns);
  const cell = { width: (textWidth - Y_LABEL_WIDTH) / columns, height: rows > 1 ? 250 : 420 };
  const top = legend.bottom + 8;
  const bottom = top + (chart.isInRows ? leastHeightOf(panels) + ROWS_SPARE : rows * cell.height);
  const heading = { fill: theme.text, fontWeight: 600 };
  const drawn = chart.isInRows
    ? rowMarks(chart, theme, { left: MARGIN, top, width: textWidth, height: bottom - top })
    : panels.flatMap((panel, index) => {
        const left = MARGIN + Y_LABEL_WIDTH + (index % columns) * cell.width + TICK_WIDTH;
        const panelTop = top + Math.floor(index / columns) * cell.height + 34;
        const box = { left, top: panelTop, width: cell.width - TICK_WIDTH - 10, height: cell.height - 62 };
        const title = label(panel.title, 13, box.width - (panel.y ? 64 : 0), { x: left, y: panelTop - 12, ...heading });
        const aside = { x: left + box.width, y: panelTop - 12, textAnchor: 'end' };
        return [title, ...(panel.y ? [label(OWN_AXIS, 11, 99, aside)] : []), ...panelMarks(chart, panel, theme, box)];
      });
  const height = bottom + 78;
  const parts = [
    mark('title', {}, oneLine(chart.title)),
    mark('rect', { width: CHART_WIDTH, height, fill: theme.background }),
    label(lead, lead.length > 100 ? 14 : lead.length > 70 ? 16 : 18, textWidth * 0.95, {
      x: MARGIN,
      y: 40,
      ...heading,
    }),
    ...(conclusion ? [label(chart.title, 13, textWidth, { x: MARGIN, y: 61 })] : []),
    ...legend.parts,
    ...drawn,
    label(chart.y.label, 12, 999, {
      transform: `translate(${MARGIN + 8} ${(top + bottom) / 2}) rotate(-90)`,
      textAnchor: 'middle',
    }),
    label(chart.x.label, 12, textWidth, {
      x: (CHART_WIDTH + Y_LABEL_WIDTH + TICK_WIDTH) / 2,
      y: bottom + 12,
      textAnchor: 'middle',
    }),
    label(chart.note, 11, textWidth * 1.15, { x: MARGIN, y: bottom + 40 }),
    label(`Kilohertz on ${chart.machine}`, 11, textWidth * 1.08, { x: MARGIN, y: bottom + 57 }),
  ];
  const root = {
    xmlns: 'http://www.w3.org/2000/svg',
    width: CHART_WIDTH,
    height,
    viewBox: `0 0 ${CHART_WIDTH} ${height}`,
    role: 'img',
    fontFamily: 'Inter, system-ui, Helvetica, Arial, sans-serif',
    fill: theme.muted,
    style: 'font-variant-ligatures: no-contextual',
  };
  const elements = parts.map(({ tag, attributes, text = '' }) => element(tag, attributes, escapeMarkup(text)));
  return `${element('svg', root, `\n${elements.join('\n')}\n`)}\n`;
}

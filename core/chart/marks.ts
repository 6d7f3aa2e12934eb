import { oneLine } from '../base/text.ts';
import { DOTS_PER_DENSE_MARKER, type Bar, type Dot, type Trace } from './spec.ts';
import { lookOf, THEMES, type Theme } from './theme.ts';

/** Inter's characters average a little over half an em. */
export const EM_PER_CHARACTER = 0.56;
export const RING_RADIUS = 9;

/** Named as in the DOM, such as `strokeWidth`. */
export type Attributes = Record<string, string | number | undefined>;

/** One SVG element, as data. The window and the exporter draw the same marks. */
export interface Mark {
  tag: string;
  attributes: Attributes;
  text?: string;
}

/** From a place on an axis to pixels. */
export type Scale = (at: number) => number;

export const mark = (tag: string, attributes: Attributes, text?: string): Mark => ({ tag, attributes, text });

export const label = (text: string, fontSize: number, maxWidth: number, attributes: Attributes): Mark =>
  mark('text', { fontSize, ...attributes }, oneLine(text, Math.floor(maxWidth / (fontSize * EM_PER_CHARACTER))));

export const line = (x1: number, y1: number, x2: number, y2: number, look: Attributes): Mark =>
  mark('line', { x1, y1, x2, y2, ...look });

export const guideStroke = (theme: Theme): Attributes => ({ stroke: theme.muted, strokeDasharray: '3 3' });

export function traceStroke(style: number, theme: Theme): Attributes {
  const { color, dash } = lookOf(style, theme);
  return { stroke: color, strokeWidth: 2, strokeDasharray: dash };
}

function marker(style: number, theme: Theme, x: number, y: number, hollow = false): Mark {
  const { color, shape } = lookOf(style, theme);
  const transform = `translate(${x.toFixed(1)} ${y.toFixed(1)})`;
  return mark('path', {
    d: shape,
    transform,
    fill: hollow ? theme.background : color,
    stroke: color,
    strokeWidth: 1.5,
  });
}

/** A series' sample for a legend, 24 by 12 pixels, with the middle of its left edge at `x`, `y`. */
export function swatchMarks(style: number, isBar: boolean, theme: Theme, x: number, y: number): Mark[] {
  if (isBar) return [mark('rect', { x: x + 6, y: y - 6, width: 12, height: 12, fill: lookOf(style, theme).color })];
  return [
    mark('line', { x1: x, x2: x + 24, y1: y, y2: y, ...traceStroke(style, theme) }),
    marker(style, theme, x + 12, y),
  ];
}

export function traceMarker({ dots, style, dense }: Trace, index: number, theme: Theme, x: number, y: number): Mark[] {
  const { hollow, doubtful } = dots[index]!;
  return dense && index % DOTS_PER_DENSE_MARKER !== 0 ? [] : [marker(style, theme, x, y, hollow ?? doubtful)];
}

export function whiskerMarks(
  { low, high, x: at }: Dot,
  stroke: string,
  x: Scale,
  y: Scale,
  strokeWidth?: number,
): Mark[] {
  const look = { stroke, ...(strokeWidth && { strokeWidth }) };
  if (low === undefined || high === undefined) return [];
  const caps = [low, high].map((end) => line(x(at) - 3, y(end), x(at) + 3, y(end), look));
  return [line(x(at), y(low), x(at), y(high), look), ...caps];
}

/** The ring and the sign of doubt, for a dot that has them. */
export function noteMarks({ ringed, doubtful }: Dot, theme: Theme, cx: number, cy: number): Mark[] {
  const ring = mark('circle', { cx, cy, r: RING_RADIUS, fill: 'none', stroke: theme.text });
  const doubt = label('!', 11, 20, { x: cx + (ringed ? 10 : 5), y: cy - 6, fill: theme.warning, fontWeight: 600 });
  return [...(ringed ? [ring] : []), ...(doubtful ? [doubt] : [])];
}

const VALUE_SIZE = 11;

function captionMarks(bar: Bar, theme: Theme, x: Scale, y: Scale): Mark[] {
  const { caption } = bar;
  const [left, right] = [x(bar.x - bar.halfWidth) + 4, x(bar.x + bar.halfWidth)];
  if (!caption || caption.length * VALUE_SIZE * EM_PER_CHARACTER > right - left) return [];
  // Green is most of a colour's lightness.
  const isLight = parseInt(lookOf(bar.style, theme).color.slice(3, 5), 16) >= 0x80;
  const { text, background } = THEMES.light;
  return [
    label(caption, VALUE_SIZE, 999, { x: left, y: y((bar.from + bar.y) / 2) + 4, fill: isLight ? text : background }),
  ];
}

/** Each bar's whisker and value: with its unit where all have room, else bare, else on its side. */
export function barMarks(bars: readonly Bar[], theme: Theme, x: Scale, y: Scale): Mark[] {
  const room = bars[0] ? (x(2 * bars[0].halfWidth) - x(0)) * 1.08 : 0;
  const textOf = ({ text, figure, doubtful }: Bar, hasUnit: boolean): string =>
    `${(hasUnit && text) || figure}${doubtful ? ' !' : ''}`;
  const fits = (hasUnit: boolean): boolean =>
    bars.every((bar) => textOf(bar, hasUnit).length * VALUE_SIZE * EM_PER_CHARACTER <= room);
  const [hasUnit, isUpright] = [fits(true), fits(false)];
  return bars.flatMap((bar) => {
    if (bar.figure === undefined) return captionMarks(bar, theme, x, y);
    const [left, top] = [x(bar.x), y(Math.max(bar.y, bar.high ?? bar.y)) - 5];
    const place = isUpright
      ? { x: left, y: top, textAnchor: 'middle' }
      : { transform: `translate(${(left + 3.5).toFixed(1)} ${top.toFixed(1)}) rotate(-90)` };
    const size = Math.min(VALUE_SIZE, Math.round(room) + 1);
    return [
      // Edged, so that it shows on a bar of the text's own shade.
      ...whiskerMarks(bar, theme.background, x, y, 3),
      ...whiskerMarks(bar, theme.text, x, y),
      label(textOf(bar, hasUnit), size, 999, { ...place, fill: theme.text }),
    ];
  });
}

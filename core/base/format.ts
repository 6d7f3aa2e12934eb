const threeDigits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const threeDigitsPadded = new Intl.NumberFormat('en-US', { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const spoken = new Intl.NumberFormat('en-US', {
  notation: 'compact',
  compactDisplay: 'long',
  maximumSignificantDigits: 3,
});

export const NO_VALUE = '–';

/** Three significant digits, since more would claim a precision that no benchmark has. */
export function formatFigure(value: number | null | undefined): string {
  if (value === null || value === undefined || !Number.isFinite(value)) return NO_VALUE;
  return value === 0 || Math.abs(value) >= 1000 ? whole.format(value) : threeDigitsPadded.format(value);
}

export const formatShort = (value: number): string => threeDigits.format(value);
export const formatCount = (value: number): string => whole.format(value);
export const formatLarge = (value: number): string => spoken.format(value);
export const formatShare = (share: number): string => `${whole.format(share * 100)} %`;

/** Rates that would all show as fractions of a kHz are given in operations a second. */
export function rateUnitFor(highestKhz: number): { name: 'kHz' | 'op/s'; perKhz: number } {
  return highestKhz < 0.9995 ? { name: 'op/s', perKhz: 1000 } : { name: 'kHz', perKhz: 1 };
}

/** In the unit that suits `highestKhz`, for rates that stand side by side. */
export function formatKhz(khz: number, highestKhz = khz): string {
  const { name, perKhz } = rateUnitFor(highestKhz);
  return `${(name === 'kHz' ? formatFigure : formatShort)(khz * perKhz)} ${name}`;
}

export function formatMs(ms: number): string {
  return ms >= 1000 ? `${formatShort(ms / 1000)} s` : `${formatShort(ms)} ms`;
}

export function formatChange(percent: number | null): string {
  if (percent === null) return NO_VALUE;
  const size = Math.abs(percent);
  return `${percent < 0 ? '−' : '+'}${size >= 100 ? whole.format(size) : size.toFixed(1)} %`;
}

export function formatBytes(bytes: number): string {
  const power = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes || 1) / 10)));
  return `${formatShort(bytes / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function formatTimeSpan(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000));
  if (seconds < 90) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${(minutes / 60).toFixed(1)} h`;
}

/** A moment in a window, as a stopwatch shows it: 0:07, 12:30 or 1:05:00. Tenths appear only where there are any. */
export function formatClock(ms: number): string {
  const tenths = Math.round(ms / 100);
  const [hours, minutes, seconds] = [Math.floor(tenths / 36_000), Math.floor(tenths / 600) % 60, (tenths % 600) / 10];
  const padded = (value: number): string => `${value < 10 ? '0' : ''}${value}`;
  return `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds)}`;
}

/** A length of time that was measured, so it is not rounded up: 45 s, 9 min 58 s or 1 h 30 min. */
export function formatLength(ms: number): string {
  if (ms < 60_000) return formatMs(ms);
  const seconds = Math.floor(ms / 1000 + 1e-6);
  const parts = {
    h: Math.floor(seconds / 3600),
    min: Math.floor(seconds / 60) % 60,
    s: seconds < 3600 ? seconds % 60 : 0,
  };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .join(' ');
}

let dates: Intl.DateTimeFormat | undefined;

export function formatDate(iso: string): string {
  // Kept, since making one takes far longer than using it.
  dates ??= new Intl.DateTimeFormat('sv-SE', { dateStyle: 'short', timeStyle: 'short' });
  return Number.isNaN(Date.parse(iso)) ? NO_VALUE : dates.format(new Date(iso));
}

export function plural(count: number, noun: string): string {
  return `${count < 100 ? formatShort(count) : formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** "4–64 clients" or "1, 16–64 clients": neighbours among `levels` join into a range. */
export function formatClientRanges(clients: readonly number[], levels: readonly number[]): string {
  const chosen = (index: number): boolean => clients.includes(levels[index] ?? NaN);
  const parts = levels.map((level, index) => {
    if (!chosen(index)) return '';
    if (chosen(index - 1)) return chosen(index + 1) ? '' : `–${level}`;
    return `, ${level}`;
  });
  const text = parts.join('').slice(2);
  return `${text} client${text === '1' ? '' : 's'}`;
}

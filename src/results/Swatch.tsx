import type { ReactNode } from 'react';
import { lookOf, THEMES } from '../../core/chart/theme.ts';
import { useThemeName } from '../state/use-theme.ts';

export function Swatch({ style, isBar = false }: { style: number; isBar?: boolean }): ReactNode {
  const { color, shape, dash } = lookOf(style, THEMES[useThemeName()]);
  return (
    <svg className="swatch" width={24} height={12} aria-hidden>
      {isBar ? (
        <rect x={6} width={12} height={12} fill={color} />
      ) : (
        <>
          <line x2={24} y1={6} y2={6} stroke={color} strokeWidth={2} strokeDasharray={dash} />
          <path d={shape} transform="translate(12 6)" fill={color} />
        </>
      )}
    </svg>
  );
}

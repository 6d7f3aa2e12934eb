import { memo, useEffect, useRef, useState, type MouseEvent, type ReactNode } from 'react';
import { columnsFor, OWN_AXIS, type Chart, type Dot } from '../../core/chart/spec.ts';
import { THEMES } from '../../core/chart/theme.ts';
import { useThemeName } from '../state/use-theme.ts';
import { ChartPanel } from './ChartPanel.tsx';
import { ChartRows } from './ChartRows.tsx';
import { Swatch } from './Swatch.tsx';
import { leastHeightOf } from '../../core/chart/rows.ts';

const TITLE_HEIGHT = 20;
const SMALLEST_PANEL_HEIGHT = 130;
/** Room for the label of the y-axis. */
const SMALLEST_PLOT_HEIGHT = 240;

/** A sample changes one panel, and redrawing the others would only take CPU from the next. */
const Panel = memo(ChartPanel, (a, b) => {
  const drawn = ({ chart, panel, theme, width, height }: typeof a): string =>
    JSON.stringify([chart.x, panel.y ?? chart.y, chart.isEmpty, panel, theme, width, height]);
  return drawn(a) === drawn(b);
});

interface Props {
  chart: Chart;
  whyEmpty: string;
  onPick?(point: Required<Dot>['point']): void;
}

export function ChartView({ chart, whyEmpty, onPick }: Props): ReactNode {
  const theme = THEMES[useThemeName()];
  const area = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [hover, setHover] = useState<{ left: number; top: number; tip: string[]; point?: Dot['point'] }>();
  useEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      setSize({ width: entry!.contentRect.width, height: entry!.contentRect.height }),
    );
    observer.observe(area.current!);
    return () => observer.disconnect();
  }, []);
  const onHover = ({ clientX, clientY }: MouseEvent, tip?: string[], point?: Dot['point']): void =>
    setHover(tip && { left: Math.min(clientX + 14, innerWidth - 280), top: clientY + 14, tip, point });
  const columns = columnsFor(Math.max(1, chart.panels.length), size.width);
  const rows = Math.ceil(chart.panels.length / columns);
  const minHeight = chart.isInRows
    ? leastHeightOf(chart.panels)
    : Math.max(SMALLEST_PLOT_HEIGHT, rows * SMALLEST_PANEL_HEIGHT);

  return (
    <figure className="chart" aria-label={chart.title}>
      <ul className="legend">
        {chart.legend.shared && (
          <li className="shared muted">
            <span className="one-line" title={chart.legend.shared}>
              {chart.legend.shared}
            </span>
          </li>
        )}
        {chart.legend.entries.map(({ label, style, isBar = chart.hasBars }) => (
          <li key={`${style} ${isBar}`}>
            <Swatch style={style} isBar={isBar} />
            <span className="one-line" title={label}>
              {label}
            </span>
          </li>
        ))}
      </ul>
      <div className="plot" style={{ minHeight }}>
        <span className="y-label">{chart.y.label}</span>
        {chart.isEmpty && <p className="why-empty">{whyEmpty}</p>}
        <div
          ref={area}
          className={onPick && hover?.point ? 'panels picks' : 'panels'}
          onClick={() => hover?.point && onPick?.(hover.point)}
        >
          {size.width > 0 && chart.isInRows && <ChartRows chart={chart} theme={theme} {...size} onHover={onHover} />}
          {size.width > 0 &&
            !chart.isInRows &&
            chart.panels.map((panel) => (
              <div key={panel.title} style={{ width: Math.floor(size.width / columns) }}>
                {panel.title && (
                  <h3 className="row" title={panel.title}>
                    <span className="one-line">{panel.title}</span>
                    {panel.y && <small>{OWN_AXIS}</small>}
                  </h3>
                )}
                <Panel
                  chart={chart}
                  panel={panel}
                  theme={theme}
                  width={Math.floor(size.width / columns)}
                  height={Math.floor(size.height / rows) - (panel.title ? TITLE_HEIGHT : 0)}
                  onHover={onHover}
                />
              </div>
            ))}
        </div>
      </div>
      <span className="x-label">{chart.x.label}</span>
      <figcaption className="one-line" title={`${chart.note} ${chart.machine}`}>
        {chart.note} {chart.machine}
      </figcaption>
      {hover && (
        <div className="tip" style={{ left: hover.left, top: hover.top }}>
          {hover.tip.map((line) => (
            <div key={line}>{line}</div>
          ))}
        </div>
      )}
    </figure>
  );
}

import { shorten } from '../../../contracts/wording.ts';
import type { Estimate } from '../statistics.ts';
import { html, type Markup } from './html.ts';

const [WIDTH, LEFT, RIGHT, ROW, AXIS] = [320, 8, 14, 38, 20];
const COLOURS = ['#4f46e5', '#d97706', '#0d9488', '#db2777', '#65a30d', '#0284c7'];

export interface Bar {
  label: string;
  estimate: Estimate | undefined;
}

/** One bar a model on a scale from 0 to 1, each with a line for its confidence interval. */
export function plot(title: string, bars: Bar[], format: (value: number) => string): Markup {
  const x = (value: number): number => Math.round(LEFT + Math.max(0, value) * (WIDTH - LEFT - RIGHT));
  const height = bars.length * ROW + AXIS;

  const ticks = [0, 0.25, 0.5, 0.75, 1].map(
    (tick) =>
      html`<text class="tick" x="${x(tick)}" y="${height - 4}">${format(tick).replace(/\.0+(?=%|$)|(?<=\.\d+)0+$/, '')}</text>`,
  );
  const drawn = bars.map(({ label, estimate }, index) => {
    const y = index * ROW + 18;
    return html`<text x="${LEFT}" y="${y - 5}">${shorten(label, 36)}</text>
      <text class="value" x="${x(1)}" y="${y - 5}">${estimate ? format(estimate.value) : 'no data'}</text>
      <rect class="track" x="${x(0)}" y="${y}" width="${x(1) - x(0)}" height="14"/>
      ${
        estimate &&
        html`<rect x="${x(0)}" y="${y}" width="${x(estimate.value) - x(0)}" height="14" fill="${COLOURS[index % COLOURS.length]}"/>
          <path d="M${x(estimate.low)} ${y + 3}v8m0 -4H${x(estimate.high)}m0 -4v8"/>`
      }`;
  });
  return html`<figure><figcaption>${title}</figcaption>
    <svg viewBox="0 0 ${WIDTH} ${height}" role="img" aria-label="${title}. The table below has the figures.">${drawn}${ticks}</svg>
  </figure>`;
}

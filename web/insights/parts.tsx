import type { ReactNode } from 'react';

export function percent(share: number | null): string {
  return share === null ? '–' : `${Math.round(share * 100)}%`;
}

export function Section({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="stack tight" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {note && <small>{note}</small>}
      </div>
      {children}
    </section>
  );
}

export function Tile({
  title,
  figure,
  children,
}: {
  title: string;
  figure: string;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="card padded stack tight">
      <span className="muted">{title}</span>
      <span className="figure">{figure}</span>
      {children}
    </li>
  );
}

/** Hidden from screen readers, because the same numbers appear next to it. */
export function Meter({ share, mark }: { share: number | null; mark?: number }): ReactNode {
  return (
    <div className="meter" aria-hidden>
      <span style={{ width: percent(share ?? 0) }} />
      {mark !== undefined && <i style={{ left: percent(mark) }} />}
    </div>
  );
}

/** Each row starts with its name. */
export function Table({
  label,
  heads,
  rows,
}: {
  label: string;
  heads: string[];
  rows: [string, ...ReactNode[]][];
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <section className="card figures" tabIndex={0} aria-label={label}>
      <table>
        <thead>
          <tr>
            {heads.map((head) => (
              <th key={head} scope="col">
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {heads.slice(1).map((head, index) => (
                <td key={head}>{cells[index]}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

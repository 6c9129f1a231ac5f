import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { blobQuery } from '../data/queries.ts';
import { Loaded } from './Loaded.tsx';
import { visibleLines } from './text.ts';

interface Props {
  hash: string;
  label: string;
  read?(content: string): string;
}

/** Shows a blob as preformatted text. */
export function Log({ hash, label, read = (content) => content }: Props): ReactNode {
  return (
    <Loaded query={useQuery(blobQuery(hash))}>
      {(content) => <Preformatted label={label} text={read(content)} />}
    </Loaded>
  );
}

export function Preformatted({ label, text }: { label: string; text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard has to reach it
    <section className="log" aria-label={label} tabIndex={0}>
      <pre>{visibleLines(text.trimEnd())}</pre>
    </section>
  );
}

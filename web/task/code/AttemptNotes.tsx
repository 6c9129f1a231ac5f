import { useQuery } from '@tanstack/react-query';
import { Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Change } from '../../../contracts/content.ts';
import { blobQuery } from '../../data/queries.ts';
import { Markdown } from '../../ui/Markdown.tsx';

/** What the model said of an attempt that is not the one under review. `change` is its blob. */
export function AttemptNotes({ change }: { change: string }): ReactNode {
  const { data: notes } = useQuery({
    ...blobQuery(change),
    select: (text) => (JSON.parse(text) as Change).notes,
  });
  if (!notes) return null;
  return (
    <section className="row top account" aria-label="What the model says">
      <Sparkles className="info" />
      <Markdown text={notes} />
    </section>
  );
}

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleDashed } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Issue } from '../../contracts/content.ts';
import { type IssueTrait, traitsOf } from '../../contracts/issue-advice.ts';
import type { Suggestions } from '../../contracts/review.ts';
import { post } from '../data/client.ts';
import { useDebounced } from '../hooks/timing.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Path } from '../ui/Path.tsx';

const DEBOUNCE_MS = 500;

const TRAITS: Record<IssueTrait['name'], { label: string; advice: string }> = {
  expectation: { label: 'Expected behaviour', advice: 'Say what should happen.' },
  error: { label: 'An error message', advice: 'Paste the message or the stack trace.' },
  component: { label: 'A named component', advice: 'Name a file, function, class or route.' },
};

interface Props {
  source: { repo: string; base: string };
  issue: Issue;
}

export function Hints({ source, issue }: Props): ReactNode {
  return (
    <aside className="stack loose" aria-label="Hints">
      <section className="stack tight">
        <h2>What a good issue has</h2>
        <ul className="stack tight" aria-label="What a good issue has">
          {traitsOf(issue).map(({ name, isPresent }) => (
            <li key={name} className="trait">
              {isPresent ? (
                <CircleCheck className="success" aria-label="Present" />
              ) : (
                <CircleDashed className="muted" aria-label="Missing" />
              )}
              <span>
                {TRAITS[name].label}
                {!isPresent && <small>{TRAITS[name].advice}</small>}
              </span>
            </li>
          ))}
        </ul>
      </section>
      <section className="stack tight">
        <h2>Suggested files</h2>
        <SuggestedFiles source={source} issue={issue} />
      </section>
    </aside>
  );
}

function SuggestedFiles({ source: { repo, base }, issue }: Props): ReactNode {
  const title = useDebounced(issue.title.trim(), DEBOUNCE_MS);
  const description = useDebounced(issue.description, DEBOUNCE_MS);
  const request = { repo, base: base.trim() || undefined, issue: { title, description } };
  const enabled = repo.trim() !== '' && title !== '';
  const query = useQuery({
    queryKey: ['suggestions', request],
    queryFn: ({ signal }) => post<Suggestions>('/suggestions', request, signal),
    enabled,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });

  if (!enabled) return <p className="muted">Give a repository and a title to see them.</p>;
  return (
    <Loaded query={query}>
      {({ files }) => (
        <ul className="stack tight" aria-label="Suggested files" aria-busy={query.isFetching}>
          {files.map(({ path, reason }) => (
            <li key={path}>
              <Path path={path} />
              <small>{reason}</small>
            </li>
          ))}
          {files.length === 0 && <li className="muted">No file shares a word with this issue.</li>}
        </ul>
      )}
    </Loaded>
  );
}

import { useQuery } from '@tanstack/react-query';
import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RevisionHead } from '../../contracts/content.ts';
import { GATES } from '../../contracts/task.ts';
import { Attachments } from '../attachments/Attachments.tsx';
import { taskPath, withQuery } from '../data/client.ts';
import { useCommandSender } from '../data/commands.ts';
import type { LiveTask } from '../data/live-task.ts';
import { revisionQuery } from '../data/queries.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Time } from '../ui/Time.tsx';
import { withVisibleControls } from '../ui/text.ts';
import { AmendIssue, useAmendment } from './AmendIssue.tsx';
import { allows } from './stage-state.ts';

/** With `number`, the issue as it was at that revision. */
export function IssueView({ live, number }: { live: LiveTask; number?: number }): ReactNode {
  const { task, revisions } = live;
  const { id, issue, revision, requester, createdAt } = task;
  const sender = useCommandSender(id);
  const [draft, setDraft] = useAmendment(id);
  const stages = GATES.filter((stage) => allows(live, { name: 'edit', revision, issue: {}, stage }));
  const shown = revisions.findLast((head) => head.kind === 'issue' && head.number <= (number ?? revision));

  if (shown?.superseded) {
    const current = (
      <Link href={withQuery(taskPath(id), { view: 'issue' })} className="button">
        Read the current text
      </Link>
    );
    return (
      <>
        <Notice tone="warning" action={current}>
          {nameOf(shown)}. The issue has been amended since.
        </Notice>
        <section className="card padded" aria-label="Issue">
          <EarlierText taskId={id} number={shown.number} />
        </section>
      </>
    );
  }
  if (draft) return <AmendIssue task={task} draft={draft} stages={stages} sender={sender} />;

  return (
    <section className="card padded stack" aria-label="Issue">
      <div className="row">
        <small className="grow">
          Started by {requester}, <Time at={createdAt} />
        </small>
        {stages.length > 0 && (
          <button type="button" onClick={() => setDraft({ stage: 'files' })}>
            <Pencil /> Amend
          </button>
        )}
      </div>
      {issue.description ? (
        <Markdown text={issue.description} />
      ) : (
        <p className="muted">The issue has no description.</p>
      )}
      <Attachments attachments={issue.attachments} isLarge />
      {revisions
        .filter(({ kind, superseded }) => kind === 'issue' && superseded)
        .reverse()
        .map((head) => (
          <details key={head.number}>
            <summary>{nameOf(head)}</summary>
            <EarlierText taskId={id} number={head.number} />
          </details>
        ))}
    </section>
  );
}

function nameOf({ number, author }: RevisionHead): string {
  return number === 0 ? 'The original text' : `Revision ${number}, by ${author}`;
}

function EarlierText({ taskId, number }: { taskId: string; number: number }): ReactNode {
  return (
    <Loaded query={useQuery(revisionQuery(taskId, number))}>
      {(revision) =>
        revision.kind === 'issue' && (
          <div className="stack tight">
            <strong>{withVisibleControls(revision.issue.title)}</strong>
            <Markdown text={revision.issue.description} />
            <Attachments attachments={revision.issue.attachments} />
          </div>
        )
      }
    </Loaded>
  );
}

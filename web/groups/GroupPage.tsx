import { useMutation, useQuery } from '@tanstack/react-query';
import { Coins, ExternalLink, FolderGit2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import {
  type Group,
  type GroupCommandName,
  type GroupPart,
  needsPerson,
  whyPartIsFixed,
} from '../../contracts/groups.ts';
import { repoNameOf } from '../../contracts/parts.ts';
import { describeSpending } from '../../contracts/wording.ts';
import { post, taskPath } from '../data/client.ts';
import { canWrite, queryClient } from '../data/queries.ts';
import { useTitle } from '../hooks/title.ts';
import { confirmLoss } from '../ui/ask.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Failure } from '../ui/Notice.tsx';
import { StatusBadge } from '../ui/StatusBadge.tsx';
import { Time } from '../ui/Time.tsx';
import { capitalised, withVisibleControls } from '../ui/text.ts';
import { GroupBadge } from './GroupBadge.tsx';
import { groupPath, groupQuery } from './queries.ts';

type Send = (name: GroupCommandName, part?: number) => void;

export function GroupPage({ id }: { id: string }): ReactNode {
  return <Loaded query={useQuery(groupQuery(id))}>{(group) => <GroupView group={group} />}</Loaded>;
}

function GroupView({ group }: { group: Group }): ReactNode {
  const { id, title, plan, parts, ticket, temporalUrl, repos, history } = group;
  const [lead] = group.tasks;
  useTitle(title);
  const sending = useMutation({
    mutationFn: ({ name, part }: { name: GroupCommandName; part?: number }) =>
      post<Group>(groupPath(id, `/${name}`), { part }),
    onSuccess: (latest) => queryClient.setQueryData(groupQuery(id).queryKey, latest),
  });
  const send: Send | undefined =
    group.outcome || !canWrite()
      ? undefined
      : (name, part) => !sending.isPending && sending.mutate({ name, part });

  async function cancel(): Promise<void> {
    const consequence =
      'Its open tasks stop permanently, and no more parts start. Branches and pull requests stay as they are.';
    if (await confirmLoss('Cancel this group?', consequence, 'Cancel the group')) send?.('cancel');
  }

  return (
    <div className="page stack loose parts">
      <header className="task-header">
        <h1>{withVisibleControls(title)}</h1>
        <div className="row actions">
          {ticket && (
            <a className="button quiet" href={ticket.url} target="_blank" rel="noreferrer">
              {lead?.issueKey ?? 'Issue'} <ExternalLink />
            </a>
          )}
          {temporalUrl && (
            <a className="button quiet" href={temporalUrl} target="_blank" rel="noreferrer">
              Temporal <ExternalLink />
            </a>
          )}
          {send && (
            <button type="button" className="quiet" onClick={cancel}>
              Cancel group
            </button>
          )}
        </div>
        <ul className="facts">
          <li aria-live="polite">
            <GroupBadge group={group} />
          </li>
          <li>
            <FolderGit2 /> {repos.map((repo) => repoNameOf(repo, repos)).join(', ')}
          </li>
          <li>
            <Coins /> {describeSpending(group)}
          </li>
        </ul>
      </header>
      <Failure error={sending.error} />

      <section className="stack tight" aria-label="Overall plan">
        <h2>Overall plan</h2>
        <div className="card padded stack tight">
          {plan && <Markdown text={plan.summary} />}
          {plan?.interface && (
            <>
              <strong>The interface between the parts</strong>
              <Markdown text={plan.interface} />
            </>
          )}
          {lead && (
            <p className="row wrap">
              {!plan && <StatusBadge task={lead} />}
              <Link href={taskPath(lead.id, plan ? `?revision=${plan.revision}` : '')}>
                {plan ? 'Read the approved plan' : 'Open the task that plans it'}
              </Link>
            </p>
          )}
        </div>
      </section>

      {parts.length > 0 && (
        <section className="stack tight" aria-label="Parts">
          <h2>Parts</h2>
          <ol className="card rows">
            {parts.map((part) => (
              <PartRow key={part.number} group={group} part={part} send={send} />
            ))}
          </ol>
        </section>
      )}
      {history.length > 0 && (
        <section className="stack tight" aria-label="History">
          <h2>History</h2>
          <ol className="card rows">
            {history.map(({ at, actor, text, isRefusal }, index) => (
              <li key={index} className="row wrap line">
                <span className="grow sentence">
                  {withVisibleControls(isRefusal ? `Refused: ${text}` : text)}
                </span>
                <small>
                  {actor}, <Time at={at} />
                </small>
              </li>
            ))}
          </ol>
        </section>
      )}
    </div>
  );
}

function PartRow({
  group,
  part,
  send,
}: {
  group: Group;
  part: GroupPart;
  send: Send | undefined;
}): ReactNode {
  const { number, state, note } = part;
  const title = withVisibleControls(part.title);
  const task = group.tasks.find(({ id }) => id === part.task);
  const isOwnState = task && (state === 'running' || state === 'finished');

  async function drop(): Promise<void> {
    const consequence = 'The parts that wait for it start without it, and HULA leaves the issue open.';
    if (await confirmLoss(`Drop part ${number}?`, consequence, 'Drop it')) send?.('drop', number);
  }

  return (
    <li className="padded stack tight" aria-label={`Part ${number}`}>
      <div className="row wrap">
        <strong className="grow sentence">
          {number}. {task ? <Link href={taskPath(task.id)}>{title}</Link> : title}
        </strong>
        {isOwnState ? (
          <StatusBadge task={task} />
        ) : (
          <span className={`badge status ${send && needsPerson(part) ? 'danger' : ''}`}>
            {capitalised(state)}
          </span>
        )}
      </div>
      <div className="row wrap">
        <small className="grow sentence">
          In {repoNameOf(part.repo, group.repos)}. {withVisibleControls(note || task?.blocked?.reason || '')}{' '}
          {task?.pullRequest && (
            <a href={task.pullRequest.url} target="_blank" rel="noreferrer">
              Pull request {task.pullRequest.number}
            </a>
          )}
        </small>
        <span className="row">
          {send && !whyPartIsFixed(part, 'drop') && (
            <button type="button" className="small" onClick={drop}>
              Drop
            </button>
          )}
          {send && !whyPartIsFixed(part, 'start') && (
            <button type="button" className="small" onClick={() => send('start', number)}>
              {task ? 'Start again' : 'Start now'}
            </button>
          )}
        </span>
      </div>
    </li>
  );
}

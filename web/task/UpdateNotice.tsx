import { useIsMutating } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { actorLabel, POLICY_ACTOR, SYSTEM_ACTOR, type TaskEvent } from '../../contracts/events.ts';
import { taskPath } from '../data/client.ts';
import { ownCommands } from '../data/commands.ts';
import type { LiveTask } from '../data/live-task.ts';
import { Notice } from '../ui/Notice.tsx';

function isColleaguesDecision({ type, actor, verified, commandId }: TaskEvent): boolean {
  const isAutomatic = verified && [SYSTEM_ACTOR, POLICY_ACTOR].includes(actor);
  return (
    ['approved', 'revised', 'edited', 'done'].includes(type) &&
    !isAutomatic &&
    !ownCommands.has(commandId ?? '')
  );
}

/** Shows what has happened since this revision was opened. It floats, to avoid a layout shift. */
export function UpdateNotice({ live: { task, events, revisions } }: { live: LiveTask }): ReactNode {
  const now = { event: events.at(-1)?.id ?? 0, revision: task.revision };
  const [seen, setSeen] = useState(now);
  const decision = events.find((event) => event.id > seen.event && isColleaguesDecision(event));
  // A revision that arrives while this page's command is pending is that command's result.
  const isSending = useIsMutating() > 0;
  const newest = isSending ? undefined : revisions.findLast(({ number }) => number > seen.revision);

  const actions = (
    <span className="row">
      <button type="button" className="quiet" onClick={() => setSeen(now)}>
        Stay here
      </button>
      <Link href={taskPath(task.id)} className="button">
        Go to the latest
      </Link>
    </span>
  );

  return (
    <div className="news" role="status">
      {(decision || newest) && (
        <Notice tone={decision ? 'warning' : 'info'} action={actions}>
          {decision && (
            <p>
              <strong>{actorLabel(decision)} decided first.</strong>{' '}
              {decision.text.replace(/[^.!?…]$/, '$&.')} Anything that you have not sent is kept.
            </p>
          )}
          {newest && <p>{`Revision ${newest.number} has arrived: ${newest.summary}.`}</p>}
        </Notice>
      )}
    </div>
  );
}

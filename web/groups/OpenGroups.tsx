import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { repoNameOf } from '../../contracts/parts.ts';
import { Time } from '../ui/Time.tsx';
import { withVisibleControls } from '../ui/text.ts';
import { GroupBadge } from './GroupBadge.tsx';
import { groupPath, openGroupsQuery } from './queries.ts';

/** A group can need a person while none of its tasks does. */
export function OpenGroups(): ReactNode {
  const groups = useQuery(openGroupsQuery).data;
  if (!groups?.length) return null;
  return (
    <section className="stack tight" aria-label="Groups">
      <h2>Groups</h2>
      <ul className="card rows">
        {groups.map((group) => (
          <li key={group.id}>
            <Link href={groupPath(group.id)} className="task-row">
              <div className="grow">
                {group.tasks[0]?.issueKey && <span className="muted">{group.tasks[0].issueKey} </span>}
                <strong>{withVisibleControls(group.title)}</strong>
                <small>{group.repos.map((repo) => repoNameOf(repo, group.repos)).join(', ')}</small>
              </div>
              <GroupBadge group={group} />
              <span className="age muted">
                <Time at={group.createdAt} />
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </section>
  );
}

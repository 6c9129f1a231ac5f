import type { ReactNode } from 'react';
import { describeGroupStatus, type Group } from '../../contracts/groups.ts';

export function GroupBadge({ group }: { group: Group }): ReactNode {
  const { status, outcome, tasks } = group;
  const isBlocked = status === 'blocked' || tasks.some(({ blocked }) => blocked);
  const tone = outcome ? outcome !== 'cancelled' && 'success' : isBlocked ? 'danger' : 'info';
  return <span className={`badge status ${tone || ''}`}>{describeGroupStatus(group)}</span>;
}

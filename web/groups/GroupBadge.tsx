import type { ReactNode } from 'react';
import { describeGroupStatus, type Group } from '../../contracts/groups.ts';

export function GroupBadge({ group }: { group: Group }): ReactNode {
  const { status, outcome } = group;
  const tone = outcome ? outcome !== 'cancelled' && 'success' : status === 'blocked' ? 'danger' : 'info';
  return <span className={`badge status ${tone || ''}`}>{describeGroupStatus(group)}</span>;
}

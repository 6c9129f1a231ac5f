import type { ReactNode } from 'react';
import type { RecipeStatus } from '../../contracts/recipes.ts';

const BADGES: Record<RecipeStatus, [tone: string, label: string]> = {
  proposed: ['warning', 'Waits for an admin'],
  approved: ['success', 'In use'],
  rejected: ['', 'Rejected'],
  replaced: ['', 'Replaced'],
};

export function RecipeBadge({ status }: { status: RecipeStatus }): ReactNode {
  const [tone, label] = BADGES[status];
  return <span className={`badge status ${tone}`}>{label}</span>;
}

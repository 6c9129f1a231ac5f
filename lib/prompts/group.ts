import type { GroupPart } from '../../contracts/groups.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { Section } from './layout.ts';

const DIFFS_SHARE = 0.2;

/** What a part of a group is told of the others. */
export interface GroupBrief {
  number: number;
  summary: string;
  interface: string | undefined;
  parts: (Pick<GroupPart, 'number' | 'title' | 'repo' | 'state'> & {
    isInSameRepo: boolean;
    change?: { diff: string; notes: string; isMerged: boolean; place?: string };
  })[];
}

export function groupSections(group: GroupBrief | undefined): Section[] {
  if (!group) return [];
  const { number, parts } = group;
  const rows = parts.map(
    (part) =>
      `${part.number}. In ${part.repo}: ${part.title} (${part.number === number ? 'this task' : part.state})`,
  );
  const changed = parts.flatMap(({ change, ...part }) => (change ? { ...part, ...change } : []));
  return [
    {
      title: `This task is part ${number} of a larger change (do only this part, and do not split it)`,
      text: [
        group.summary,
        rows.join('\n'),
        group.interface && `The interface that the parts agree on:\n${group.interface}`,
      ]
        .filter(Boolean)
        .join('\n\n'),
      priority: 'high',
      subject: 'the overall plan',
    },
    ...changed.map(({ number, repo, isInSameRepo, diff, notes, isMerged, place }): Section => {
      const state = isMerged
        ? 'merged'
        : `not known to be merged${isInSameRepo ? ', so your files may lack it' : ''}`;
      return {
        title: `The approved change of part ${number}, in ${repo} (${state})`,
        text: [place && `It is ${place}.`, notes, codeBlock(diff, 'diff')].filter(Boolean).join('\n'),
        priority: 'high',
        mostShare: DIFFS_SHARE / changed.length,
      };
    }),
  ];
}

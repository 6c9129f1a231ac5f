import type { GroupPart } from '../../contracts/groups.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { Section } from './layout.ts';

const DIFFS_SHARE = 0.2;

/** What a part of a group is told of the others. */
export interface GroupBrief {
  number: number;
  summary: string;
  interface: string | undefined;
  assumptions: string[];
  parts: (Pick<GroupPart, 'number' | 'title' | 'repo' | 'state'> & {
    isInSameRepo: boolean;
    change?: { diff: string; notes: string; isMerged: boolean; place?: string };
  })[];
}

const NOT_INSTALLED = `Your shell and the checks use this dependency as your repository pins it, perhaps without this \
change. If so, write against the interface. Do not invent a version, copy the code, add a stub or commit a local path to \
make a check pass. Say in your summary what has to be released and upgraded.`;

function describeState({ state, change }: GroupBrief['parts'][number]): string {
  if (!change) return state;
  return change.isMerged ? 'merged' : 'approved, not known to be merged';
}

export function groupSections(group: GroupBrief | undefined): Section[] {
  if (!group) return [];
  const { number, parts } = group;
  const rows = parts.map(
    (part) =>
      `${part.number}. In ${part.repo}: ${part.title} (${part.number === number ? 'this task' : describeState(part)})`,
  );
  const changed = parts.flatMap(({ change, ...part }) => (change ? { ...part, ...change } : []));
  return [
    {
      title: `This task is part ${number} of a larger change (do only this part, and do not split it)`,
      text: [
        group.summary,
        rows.join('\n'),
        group.interface && `The interface that the parts agree on:\n${group.interface}`,
        group.assumptions.length > 0 &&
          `What the overall plan assumes:\n${group.assumptions.map((text) => `- ${text}`).join('\n')}`,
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
        text: [place && `It is ${place}.`, !isInSameRepo && NOT_INSTALLED, notes, codeBlock(diff, 'diff')]
          .filter(Boolean)
          .join('\n'),
        priority: 'high',
        mostShare: DIFFS_SHARE / changed.length,
      };
    }),
  ];
}

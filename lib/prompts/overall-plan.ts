import type { ChosenFile, Plan } from '../../contracts/content.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import type { Guide } from '../guidance/guidance.ts';
import { type Abilities, toolRules } from './agent.ts';
import { type FittedPrompt, layOut, type Section } from './layout.ts';
import { type Brief, closingSections, describeFiles, openingSections, ROLE } from './sections.ts';
import { fitTree } from './tree.ts';

const MOST_TREE_CHARACTERS = 8_000;
const GUIDES_SHARE = 0.3;

const WORK = `This issue may need changes in several repositories. You investigate all of them, and submit one overall \
plan that divides the work into parts. Each part then becomes a task of its own, in one repository, with its own \
investigation, plan, review and pull request. Its engineer is given the issue, your plan, and the approved changes of \
the earlier parts.

The tools read any of the repositories: give \`repo\`. Find out how they depend on each other, such as by a package, an \
API, a schema or generated code, and how a new version of one reaches the other.

- Give a part to each repository that has to change, and none to one that does not. A repository gets several parts \
only if it has to be merged several times.
- Order the parts so that everything works after each merge: what is used comes before what uses it.
- \`interface\` is what the parts must agree on. Be exact, since they are written apart.
- A part's description says what to change and where, not each edit.
- Let a part wait for the \`merge\` if its tests cannot pass before that, or if it is in the same repository. Otherwise \
\`approval\` is quicker. Nothing is released or deployed for you, and a merge does not move a pinned version. If a part \
needs a release, say so in \`assumptions\`, which the reviewer and every part are shown.
- Where no change is needed, give just an \`answer\`, written for the issue's author.`;

const NOW = 'Investigate as far as you need to, and submit the whole overall plan.';
const PREVIOUS = 'The previous plan (amend it, and keep what is still right)';

export interface RepositoryBrief {
  name: string;
  paths: string[];
  candidates: ChosenFile[];
  /** Those of its root. The first repository's are in the brief. */
  guides: Guide[];
}

function describePrevious(plan: Plan | undefined): string | undefined {
  if (!plan) return undefined;
  const { understanding, summary, split, assumptions, answer } = plan;
  return JSON.stringify({ understanding, summary, interface: plan.interface, split, assumptions, answer });
}

export function overallPlanPrompt(
  brief: Brief & { repositories: RepositoryBrief[]; plan: Plan | undefined },
  abilities: Abilities,
  tokens: number,
): Promise<FittedPrompt> {
  return layOut(
    [ROLE, WORK, toolRules(abilities)].join('\n\n'),
    [
      ...openingSections({ ...brief, reach: 'tools' }),
      {
        title: 'The repositories (any guide, skill or lesson above is of the first)',
        text: brief.repositories.map(({ name }) => name).join(', '),
        priority: 'required',
      },
      ...brief.repositories.flatMap(({ name, paths, candidates, guides }): Section[] => [
        {
          title: `The guide for agents of ${name} (its part must follow it)`,
          text: guides.length > 0 ? codeBlock(guides.map(({ text }) => text).join('\n\n')) : '',
          subject: `the guide of ${name}`,
          priority: 'high',
          mostShare: GUIDES_SHARE / brief.repositories.length,
        },
        {
          title: `The tree of ${name}`,
          text: (room: number) =>
            fitTree(
              paths,
              Math.min(room, MOST_TREE_CHARACTERS),
              candidates.map(({ path }) => path),
            ),
        },
        { title: `Candidates from search in ${name}, best first`, text: describeFiles(candidates) },
      ]),
      { title: PREVIOUS, text: describePrevious(brief.plan), priority: 'high', subject: 'the previous plan' },
      ...closingSections(brief),
      { title: 'Now', text: NOW, priority: 'high' },
    ],
    tokens,
    { isOpening: true },
  );
}

/** What the conversation is told when it goes on after its gate. A person may have edited the plan. */
export function overallPlanRemark(plan: Plan | undefined): string {
  return `${plan ? `# ${PREVIOUS}\n${describePrevious(plan)}\n\n` : ''}# Now\n${NOW}`;
}

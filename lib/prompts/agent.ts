import { ANSWER_RULE } from './answers.ts';
import { type CodeBrief, codeSections, SUBJECT_RULE } from './code.ts';
import { showFiles } from './file-views.ts';
import { type FittedPrompt, layOut, type Section } from './layout.ts';
import { OBJECTIONS_RULE } from './review.ts';
import { describeFeedback, type Feedback, openComments, ROLE } from './sections.ts';

/** What the worker and the task allow. */
export interface Abilities {
  canRun: boolean;
  canAsk: boolean;
}

/** Enough to start with. The agent can open the rest itself. */
const MOST_FILE_CHARACTERS = 24_000;
const MOST_LISTED_FILES = 50;

const WORK = `This step: write the code for the approved plan. Carry out every step of it, in the style of the code \
around it. Change nothing else: the reviewer is shown every edit outside the plan. If the plan turns out to be wrong, \
depart from it as little as you can, and say so.

1. Read the code that you will change, and its tests.
2. For a bug, first see a test of the repository's own suite fail, and add one unless it has one. For a feature, add tests of it.
3. Make the change.
4. Run the new tests and those near the change. Unrelated failures that were there before are not yours to fix. Never weaken, \
skip or delete a test or a check to make it pass.
5. Remove any scratch files: every file that git does not ignore becomes part of the change. /tmp is for scratch work.

The dependencies are installed, and there is no network. Do not commit.`;

const WORK_UNSEEN = `This step: write the code for the approved plan. Carry out every step of it, tests included, in the style \
of the code around it. Change nothing else: the reviewer is shown every edit outside the plan. If the plan turns out to \
be wrong, depart from it as little as you can, and say so.`;

const ALREADY_MOVED = `The plan's renames and deletions of files have been carried out for you. A renamed file has its old \
content, and git does not track it yet.`;

const ASKING = `If a decision matters, and neither the issue nor the repository settles it, use ask. Decide small things \
yourself, and state your assumptions.`;

const NOT_ASKING =
  'Nobody can answer questions. Where the issue leaves something open, decide, and state your assumption.';

export const SUMMARY_REQUEST = `Your context is nearly full, and your older steps will be replaced by a summary. Write it now, \
as plain text, and call no tool. The first message stays. Keep what you have learnt (paths, names, lines, commands that \
work), what you have changed, what failed, and what is left to do.`;

export const FEEDBACK_ABOVE =
  'The first message has been brought up to date, with new feedback from the reviewer. Read it again, act on it, and submit.';

export function toolRules({ canRun, canAsk }: Abilities): string {
  return [
    'Work through the tools. Each reply must call at least one; say in a sentence what you have learnt or intend. ' +
      'Put calls that do not depend on each other in one reply, since they run in order and save steps. End with submit.',
    canRun
      ? 'To add or upgrade a dependency, use install.'
      : 'No command can run here, so say what you could not verify.',
    canAsk ? ASKING : NOT_ASKING,
  ].join(' ');
}

const WITH_TOOLS = `Work through the tools. Each reply must call at least one; say in a sentence why. Calls that do not \
depend on each other can go in one reply. To add or upgrade a dependency, use install. Old results are cut short as you go, so note what you learn. End with submit.`;

const AS_EXTERNAL = `Edit the files in the current folder. End with a few sentences on the whole change: what it does, and \
what you could not do. They go to the reviewer, and into the commit message.`;

function promptWith(
  rules: string[],
  brief: CodeBrief,
  tokens: number,
  ...more: Section[]
): Promise<FittedPrompt> {
  const system = [ROLE, ...rules, ...(openComments(brief).length > 0 ? [ANSWER_RULE] : [])];
  const files = {
    title: 'The files as they are before your first step',
    text: (room: number) => showFiles(brief.views, Math.min(room, MOST_FILE_CHARACTERS)),
  };
  const hasMoved = brief.plan.steps.some(({ action }) => action === 'rename' || action === 'delete');
  if (hasMoved) system.push(ALREADY_MOVED);
  return layOut(system.join('\n\n'), codeSections({ reach: 'tools', ...brief }, ...more, files), tokens, {
    isOpening: true,
  });
}

export function codingPrompt(
  brief: CodeBrief & { learnt: string },
  abilities: Abilities,
  tokens: number,
): Promise<FittedPrompt> {
  return promptWith([abilities.canRun ? WORK : WORK_UNSEEN, toolRules(abilities)], brief, tokens, {
    title: 'What the investigation noted and ran (its files were not kept, and the plan overrides it)',
    text: brief.learnt,
  });
}

export function sweAgentPrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  return promptWith([WORK, WITH_TOOLS], brief, tokens);
}

export function externalPrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  return promptWith([WORK, AS_EXTERNAL], { ...brief, reach: 'files' }, tokens);
}

/** What people have said since the agent last heard from them. */
export function feedbackRemark(news: Feedback[]): string {
  const lines = news.flatMap(describeFeedback);
  if (lines.length === 0) return '';
  const rule = news.some(({ comments }) => comments.length > 0) ? [ANSWER_RULE] : [];
  const isAnswer = news.every(({ question }) => question);
  const heading = isAnswer
    ? "# The reviewer's answer"
    : '# New feedback from the reviewer (act on all of it)';
  return [heading, ...lines, ...rule].join('\n');
}

/** What a coder is told as it takes its work up again. `changed` is what others have changed meanwhile. */
export function codingRemark({ conflicts, isFurther }: CodeBrief, changed: string[] | 'base'): string {
  return [
    changed === 'base' && 'The change is now on a newer base, so any file may differ. Look before you edit.',
    changed !== 'base' &&
      changed.length > 0 &&
      `A person or a formatter has changed these files since your last step. Keep their edits, and look before you edit: ${changed.slice(0, MOST_LISTED_FILES).join(', ')}`,
    conflicts &&
      `Resolve each merge conflict so that both sides keep their intent, and remove the markers:\n${conflicts}`,
    'Go on from the files as they are now, and submit again. Your summary replaces the last one, so cover the whole change.',
    isFurther && SUBJECT_RULE,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function repairRemark(failures: string): string {
  return `The change fails some checks. Fix the cause and submit again. If the change is not the cause, or you cannot \
fix it, submit it as it is and say why. Each test ran once, so a failure may be flaky. The repository's formatter may have changed your lines, so look before you edit. \
Your summary is added to the last one.

${failures}`;
}

export function objectionsRemark(objections: string): string {
  return `${OBJECTIONS_RULE} Then submit again. Your summary is added to the last one.\n\n${objections}`;
}

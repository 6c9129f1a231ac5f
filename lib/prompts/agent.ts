import { ANSWER_RULE } from './answers.ts';
import { type CodeBrief, codeSections } from './code.ts';
import { showFiles } from './file-views.ts';
import { type FittedPrompt, layOut } from './layout.ts';
import { openComments, ROLE } from './sections.ts';

/** Enough to start with. The agent can open the rest itself. */
const MOST_FILE_CHARACTERS = 24_000;

const WORK = `This step: write the code for the approved plan. Carry out every step of it, in the style of the code \
around it. Change nothing else: the reviewer is shown every edit outside the plan. If the plan turns out to be wrong, \
depart from it as little as you can, and say so.

1. Read the code that you will change, and its tests.
2. For a bug, first add a test to the repository's own suite, and see it fail. For a feature, add tests of it.
3. Make the change.
4. Run the new tests and those near the change. Failures that were there before are not yours to fix. Never weaken, \
skip or delete a test or a check to make it pass.
5. Remove any scratch files: every file that git does not ignore becomes part of the change. /tmp is for scratch work.

The dependencies are installed, and there is no network. Do not commit.`;

const WITH_TOOLS = `Work through the tools. Each reply must call at least one; say in a sentence why. Calls that do not \
depend on each other can go in one reply. To add or upgrade a dependency, use install. Old results are cut short as you go, so note what you learn. End with submit.`;

const AS_EXTERNAL = `Edit the files in the current folder. End with a few sentences for the reviewer: what you did, and \
what you could not do.`;

function promptWith(manner: string, brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  const system = [ROLE, WORK, manner, ...(openComments(brief).length > 0 ? [ANSWER_RULE] : [])];
  const files = {
    title: 'The files as they are before your first step',
    text: (room: number) => showFiles(brief.views, Math.min(room, MOST_FILE_CHARACTERS)),
  };
  return layOut(system.join('\n\n'), codeSections(brief, files), tokens, { isOpening: true });
}

export function agentPrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  return promptWith(WITH_TOOLS, brief, tokens);
}

export function externalPrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  return promptWith(AS_EXTERNAL, brief, tokens);
}

export function repairRemark(failures: string): string {
  return `The change fails some checks. Fix the cause and submit again. If the change is not the cause, or you cannot \
fix it, submit it as it is and say why. The repository's formatter may have changed your lines, so look before you edit.

${failures}`;
}

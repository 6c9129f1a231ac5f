import type { Plan } from '../../contracts/content.ts';
import { codeBlock } from '../../contracts/markdown.ts';
import { hasMarkerLines } from '../edit/blocks.ts';
import { ANSWER_RULE } from './answers.ts';
import { type FileView, showFiles } from './file-views.ts';
import { type FittedPrompt, layOut, type Section } from './layout.ts';
import { OBJECTIONS_RULE } from './review.ts';
import {
  type Brief,
  closingSections,
  describePlan,
  openComments,
  openingSections,
  ROLE,
} from './sections.ts';
import { SHOW_RULE } from './show.ts';

export const EDIT_FORMAT = `Write each edit as a SEARCH/REPLACE block under the file's path:

src/dates.py
\`\`\`
<<<<<<< SEARCH
    return parse(text)
=======
    return parse(text, keep_zone=True)
>>>>>>> REPLACE
\`\`\`

- SEARCH is whole lines, copied exactly from the file as shown, and must appear only once. Add lines around it until it is unique.
- Use several small blocks, not one large one. They are applied in order, and if one fails none is applied.
- Write every new line out. Never put a comment such as "rest unchanged" in place of code.
- To create a file, leave SEARCH empty. To add to a file, search for the lines beside the new ones and repeat them.
- To delete or rename a file, write a line "DELETE FILE: path" or "RENAME FILE: old -> new".

Before the blocks, tell the reviewer in a sentence or two what you did, and anything that you could not do.`;

const LONG_MARKERS = `Some of these files contain lines that look like the markers. Where a block's text includes such a line, \
write that block's three markers with 12 characters: <<<<<<<<<<<< SEARCH, ============ and >>>>>>>>>>>> REPLACE.`;

const WRITE = `This step: write the code for the approved plan. Carry out every step, tests included, in the style of the \
code around it. Change nothing else: the reviewer is shown every edit outside the plan.`;

const REPAIR = `This step: the change fails some checks. Fix the cause with the smallest edits. Never weaken, skip or \
delete a test or a check to make it pass; change a test only where the test itself is wrong, and say so. If the change \
is not the cause, or you cannot fix it, say why and send no edits.`;

export const SUBJECT_RULE = `This becomes a further commit on an open pull request. Begin what you tell the reviewer with its \
subject: one imperative sentence, of under 50 characters, on what you changed this time.`;

export interface CodeBrief extends Brief {
  plan: Plan;
  views: FileView[];
  checks: string;
  /** What the files as shown already contain, as a diff against the base. */
  applied: string;
  /** A superseded change, which the files as shown do not contain. */
  superseded: string;
  /** The output of the failing checks. With it, this is a repair. */
  failures: string;
  /** What a reviewing model has against the change. */
  objections?: string;
  conflicts: string;
  /** The work becomes a further commit on an open pull request. */
  isFurther?: boolean;
  /** The model cannot ask to see more, so no limit is put on the size of a file's view. */
  isOneShot?: boolean;
}

export function codePrompt(brief: CodeBrief, tokens: number): Promise<FittedPrompt> {
  const needsLongMarkers = brief.views.some(({ text }) => hasMarkerLines(text ?? ''));
  const system = [
    ROLE,
    brief.failures ? REPAIR : WRITE,
    EDIT_FORMAT,
    ...(brief.isOneShot ? [] : [SHOW_RULE]),
    ...(!brief.failures && openComments(brief).length > 0 ? [ANSWER_RULE] : []),
    ...(needsLongMarkers ? [LONG_MARKERS] : []),
  ];
  const files = {
    title: 'The files as they are now',
    text: (room: number) => showFiles(brief.views, room, brief.isOneShot),
  };
  return layOut(system.join('\n\n'), codeSections(brief, files), tokens);
}

/** What every coding step is told, around the files. */
export function codeSections(brief: CodeBrief, ...material: Section[]): Section[] {
  const asDiff = (patch: string): string => patch && codeBlock(patch, 'diff');
  return [
    ...openingSections(brief),
    {
      title: 'Approved plan',
      text: describePlan(brief.plan),
      priority: 'required',
      subject: 'the approved plan',
    },
    { title: 'Checks that the change must pass', text: brief.checks, priority: 'high' },
    {
      title: 'An earlier change, NOT in the files below (write again what still fits the plan)',
      text: asDiff(brief.superseded),
    },
    {
      title: 'The change so far, already in the files below (make only further edits)',
      text: asDiff(brief.applied),
    },
    ...material,
    {
      title: 'Merge conflicts (resolve each so that both sides keep their intent, and remove the markers)',
      text: brief.conflicts,
      priority: 'high',
    },
    { title: 'Failing checks', text: brief.failures, priority: 'high' },
    {
      title: 'A review of the change',
      text: brief.objections && `${OBJECTIONS_RULE}\n${brief.objections}`,
      priority: 'high',
    },
    { title: 'The commit', text: brief.isFurther && !brief.failures ? SUBJECT_RULE : '', priority: 'high' },
    ...closingSections(brief),
  ];
}

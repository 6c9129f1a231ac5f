import { z } from 'zod';
import type { Cause, ChosenFile, Plan } from '../../../contracts/content.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { validate } from '../../../contracts/validation.ts';
import { count, shorten } from '../../../contracts/wording.ts';
import { fitPlan, withCorrectedActions } from '../../edit/fit-plan.ts';
import { isPattern, matchFiles } from '../../edit/patterns.ts';
import { Snapshot } from '../../git/snapshot.ts';
import { type Turn, textOf } from '../../model/messages.ts';
import type { Abilities } from '../../prompts/agent.ts';
import { filesReplySchema } from '../../prompts/files.ts';
import { readInvestigatedPlan } from '../../prompts/plan.ts';
import { UnusableReply } from '../../prompts/replies.ts';
import { clip } from '../../system/clip.ts';
import { commandOf } from '../digest.ts';
import { type Observation, plainSchemaOf, type Tool, type ToolContext, ToolRefused } from '../tools/tool.ts';
import type { Role } from './role.ts';
import { commonTools } from './tools.ts';

const REPRODUCTION_CHARACTERS = 3_000;

export interface Investigation extends Abilities {
  stage: 'files' | 'plan';
  /** False once there is a branch, which an answer would leave behind. */
  mayAnswer: boolean;
}

export interface FilesResult {
  files: ChosenFile[];
  missing: string[];
  assumptions: string[];
}

const text = (description: string): z.ZodString => z.string().describe(description);
const containing = text('With a pattern: only the files that hold this exact text').optional();

/** One schema for both results, since a change of tools would void the prompt cache and signed reasoning. */
const PARAMETERS = plainSchemaOf(
  z
    .object({
      files: z
        .array(
          z.object({
            path: text('A file, or a pattern such as src/**/*.py'),
            reason: z.string(),
            containing,
          }),
        )
        .describe('Only in the files step, which takes this and assumptions'),
      understanding: z.object({
        issue: text('The issue in one sentence'),
        current: text('What happens today'),
        intended: text('What should happen'),
      }),
      cause: z.object({
        text: text('Why the code behaves as it does'),
        lines: z
          .array(z.object({ path: z.string(), line: z.int(), endLine: z.int().optional() }))
          .describe('The few lines that show it, numbered as they were before any edit of yours'),
        reproduction: text(
          'A shell command that you ran, exactly, and whose output shows the fault',
        ).optional(),
      }),
      summary: text('One to three sentences on how the change gets there. It goes into the commit message'),
      steps: z.array(
        z.object({
          path: text('A file. To modify or delete many alike, a pattern'),
          action: z.enum(['modify', 'create', 'delete', 'rename']),
          change: text('What changes, in words, naming the functions'),
          to: text('For a rename').optional(),
          containing,
        }),
      ),
      criteria: z.array(z.string()).describe('What must be true when the work is done, each one checkable'),
      assumptions: z.array(z.string()).describe('What you decided that the issue left open'),
      lessons: z
        .array(z.int())
        .describe('The numbers of the lessons from earlier reviews that shaped the plan'),
      notes: text('For the coder: how to run the tests, conventions, traps, a test worth reusing'),
      answer: text(
        'In place of steps, where the issue needs no change. It is posted on the issue, in Markdown',
      ),
      split: z
        .array(
          z.object({
            title: z.string(),
            description: z.string(),
            after: z
              .array(z.int())
              .describe(
                'The earlier ones that must be merged first, counted from 1. By default the one before',
              )
              .optional(),
          }),
        )
        .describe('Only if the issue is too big for one pull request: the smaller issues. Plan the first'),
    })
    .partial(),
);

const assumptionsSchema = z.object({ assumptions: z.array(z.string()) }).catch({ assumptions: [] });

/** Finds the files and then writes the plan, in one conversation. */
export function investigatingRole(investigation: Investigation): Role {
  const isFiles = investigation.stage === 'files';
  const submit: Tool = {
    name: 'submit',
    description: 'Hands in the result of the current step for review: first the files, later the plan.',
    parameters: PARAMETERS,
    describe: () => `Submitted the ${investigation.stage}`,
    run: (input, context) =>
      isFiles ? submitFiles(input, context) : submitPlan(input, context, investigation),
  };
  return {
    tools: [...commonTools(investigation), submit],
    history: 'summarised',
    resultKeys: isFiles ? ['files'] : ['steps', 'answer'],
  };
}

async function submitFiles(input: unknown, { mirror, baseCommit }: ToolContext): Promise<Observation> {
  const given = validate(filesReplySchema, input);
  if (!given.ok)
    throw new ToolRefused(
      'This step takes `files`, a list of { path, reason }. A plan or an answer comes in the next step.',
    );

  const base = await Snapshot.of(mirror, baseCommit);
  const chosen = new Map<string, ChosenFile>();
  const missing: string[] = [];
  for (const { path, reason, containing } of given.value) {
    const named = base.entries.has(path) ? [path] : [];
    const paths = isPattern(base, path) ? await matchFiles(base, path, containing) : named;
    if (paths.length === 0) missing.push(path);
    for (const found of paths)
      if (named.length > 0 || !chosen.has(found)) chosen.set(found, { path: found, reason });
  }

  const { assumptions } = assumptionsSchema.parse(input);
  const absent = shorten(missing.join(', '), 500);
  if (chosen.size === 0 && missing.length > 0) throw new ToolRefused(`None of these exists: ${absent}.`);
  if (chosen.size > LIMITS.files)
    throw new ToolRefused(
      `That makes ${count(chosen.size, 'file')}, and the limit is ${LIMITS.files}. List the main ones, and say in a reason how many more there are. The plan can cover them all with a pattern.`,
    );
  return {
    text: `Submitted ${count(chosen.size, 'file')}.${absent && ` Left out, because they do not exist: ${absent}.`}`,
    submission: { files: [...chosen.values()], missing, assumptions } satisfies FilesResult,
  };
}

async function submitPlan(
  input: unknown,
  context: ToolContext,
  { mayAnswer }: Investigation,
): Promise<Observation> {
  const { plan: given, command } = readPlan(input);
  if (given.answer && !mayAnswer)
    throw new ToolRefused('The task has a pull request already, so the plan needs steps and no answer.');

  const base = await Snapshot.of(context.mirror, context.baseCommit);
  const { plan, problems } = await fitPlan(base, withCorrectedActions(given, base));
  problems.push(...(await findMovedLines(plan.cause, base, context.files)));
  if (problems.length > 0)
    throw new ToolRefused(`The plan does not fit the repository. ${problems.join(' ')}`);

  const reproduction = command ? findRun(await context.turns(), command) : undefined;
  const patterns = plan.steps.flatMap(({ path, files }) =>
    files ? ` ${path} matches ${count(files.length, 'file')}.` : [],
  );
  return {
    text: `Submitted.${patterns.join('')}`,
    submission: { ...plan, cause: plan.cause && { ...plan.cause, reproduction } } satisfies Plan,
  };
}

function readPlan(input: unknown): ReturnType<typeof readInvestigatedPlan> {
  try {
    return readInvestigatedPlan(input);
  } catch (error) {
    throw error instanceof UnusableReply
      ? new ToolRefused(`This step takes the plan, and ${error.correction}`)
      : error;
  }
}

/** Line numbers that were read after an experiment would point the reviewer at other lines. */
async function findMovedLines(cause: Cause | undefined, base: Snapshot, files: Snapshot): Promise<string[]> {
  const edited = (cause?.lines ?? []).filter(
    ({ path }) => base.entries.get(path)?.oid !== files.entries.get(path)?.oid,
  );
  const problems: string[] = [];
  for (const { path, line } of edited) {
    const [before, after] = await Promise.all(
      [base, files].map(async (tree) => (await tree.readText(path))?.split('\n')),
    );
    if (before?.length !== after?.length && before?.[line - 1] !== after?.[line - 1])
      problems.push(`Your edits have moved line ${line} of ${path}. Undo them, and check the number.`);
  }
  return problems;
}

/** The reviewer is shown what the command really printed, not what the model says of it. */
function findRun(turns: Turn[], command: string): Cause['reproduction'] {
  const runs = turns.flatMap(({ calls }) => calls).filter((call) => commandOf(call)?.includes(command));
  // A later run may have followed a trial of the fix.
  const run = runs.find((call) => commandOf(call) === command) ?? runs[0];
  if (!run)
    throw new ToolRefused(
      'cause.reproduction is not a command that you have run. Copy it exactly, or leave it out.',
    );
  return {
    command: shorten(commandOf(run) ?? '', LIMITS.planText),
    output: clip(textOf(run.result), REPRODUCTION_CHARACTERS, 0.3),
  };
}

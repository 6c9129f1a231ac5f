import { z } from 'zod';
import { type ChosenFile, type Plan, planSchema } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { validate } from '../../contracts/validation.ts';
import { shortHash } from '../../contracts/wording.ts';
import type { Context } from '../search/context.ts';
import { type FileView, showFiles } from './file-views.ts';
import { type FittedPrompt, layOut } from './layout.ts';
import { readJson, UnusableReply } from './replies.ts';
import { type Brief, closingSections, describeFiles, openingSections, ROLE } from './sections.ts';
import { SHOW_RULE } from './show.ts';

const SYSTEM = `${ROLE}

This step: plan the change. The plan is all that the reviewer approves and all that the coding step goes by.
- "understanding": how you read the issue, so that a wrong reading is caught early. "issue" is the issue in one \
sentence, "current" what happens today and why, and "intended" what should happen.
- "summary": one to three sentences on how the change gets there. It goes into the commit message.
- "steps": one for each file that changes. "action" is "modify", "create", "delete" or "rename" (a rename has "to"). \
"change" says in words what changes, and names every function and class that it touches, because large files are \
shown to the coding step only around those names.
- Include a step for tests that fail without the change, in the repository's own style, unless the change cannot be tested.
- Make the smallest change that resolves the issue. The approved files need not all change, and you may add others.
- "questions": only where the issue is too thin to decide something that matters. Plan on your best guess and say \
what it is; the answers come back as feedback. Never repeat a question that has been answered.
- "split": only where the issue is too big for one pull request. List the smaller issues, and plan the first of them.
- "lessons": only where you are given lessons from earlier reviews: the numbers of those that shaped the plan.

Answer with one JSON object and nothing else:
{"understanding": {"issue": "...", "current": "...", "intended": "..."}, "summary": "...", \
"steps": [{"path": "src/dates.py", "action": "modify", "change": "..."}], "questions": [], "split": []}
An entry of "split" is {"title": "...", "description": "..."}.

${SHOW_RULE}`;

export interface PlanBrief extends Brief {
  chosen: ChosenFile[];
  views: FileView[];
  context: Context;
  /** Paths at the root and beside the chosen files, so that new files land in the right place. */
  neighbours: string[];
  checks: string;
  previous: Plan | undefined;
}

export function describeCommits(commits: Context['commits']): string {
  return commits
    .map(({ oid, subject, paths }) => `- ${shortHash(oid)} ${subject}\n  Changed: ${paths.join(', ')}`)
    .join('\n');
}

export function planPrompt(brief: PlanBrief, tokens: number): Promise<FittedPrompt> {
  const chosen = describeFiles(brief.chosen);
  const previous = brief.previous && JSON.stringify(brief.previous, null, 1);
  const { outlines, commits } = brief.context;
  const used = outlines.map(({ path, lines }) => [`## ${path}`, ...lines].join('\n'));
  return layOut(
    SYSTEM,
    [
      ...openingSections(brief),
      {
        title: 'Approved files',
        text: chosen || 'None: the change may need only new files.',
        priority: 'high',
        subject: 'the approved file list',
      },
      { title: 'File contents', text: (room) => showFiles(brief.views, room) },
      { title: 'Definitions elsewhere that these files use', text: used.join('\n') },
      { title: 'Similar past commits', text: describeCommits(commits) },
      { title: 'Other files nearby', text: brief.neighbours.join('\n') },
      { title: 'Checks that the change must pass', text: brief.checks, priority: 'high' },
      {
        title: 'The previous plan (amend it, and keep what is still right)',
        text: previous,
        priority: 'high',
        subject: 'the previous plan',
      },
      ...closingSections(brief),
    ],
    tokens,
  );
}

const ACTION_SYNONYMS: Record<string, string> = {
  edit: 'modify',
  update: 'modify',
  add: 'create',
  remove: 'delete',
  move: 'rename',
};

/** Accepts harmless mistakes that models make. The result is then validated against the plan's own schema. */
const replySchema = z.object({
  understanding: z
    .object({ issue: z.string().default(''), current: z.string(), intended: z.string() })
    .optional()
    .catch(undefined),
  summary: z.string(),
  steps: z.array(
    z
      .object({
        path: z.string(),
        action: z.string().trim().toLowerCase().default('modify'),
        change: z.union([z.string(), z.array(z.string()).transform((lines) => lines.join('\n'))]).default(''),
        to: z.string().nullish(),
        containing: z.string().nullish(),
      })
      .transform(({ to, containing, ...step }) => {
        const action = Object.hasOwn(ACTION_SYNONYMS, step.action)
          ? ACTION_SYNONYMS[step.action]
          : step.action;
        return {
          ...step,
          action,
          ...(action === 'rename' && to ? { to } : {}),
          ...(containing && { containing }),
        };
      }),
  ),
  questions: z.array(z.string()).nullish(),
  lessons: z
    .array(z.union([z.object({ id: z.coerce.string() }).transform(({ id }) => id), z.coerce.string()]))
    .transform((named) => named.flatMap((name) => Number(/^\D{0,10}(\d{1,9})\b/.exec(name)?.[1]) || []))
    .catch([]),
  split: z
    .array(
      z.union([
        z.object({
          title: z.string(),
          description: z.string().optional(),
          after: z.array(z.coerce.number()).optional().catch(undefined),
        }),
        z.string().transform((title) => ({ title })),
      ]),
    )
    .nullish(),
});

const items = z.union([z.array(z.string()), z.string().transform((item) => [item])]).nullish();

const investigatedSchema = replySchema.partial({ summary: true, steps: true }).extend({
  cause: z
    .preprocess(
      (cause) => (typeof cause === 'string' ? { text: cause } : cause),
      z.object({
        text: z.string(),
        lines: z
          .array(
            z.object({
              path: z.string(),
              line: z.coerce.number(),
              endLine: z.coerce.number().positive().optional().catch(undefined),
            }),
          )
          .nullish(),
        reproduction: z.string().trim().nullish(),
      }),
    )
    .optional(),
  criteria: items,
  assumptions: items,
  notes: z.string().optional(),
  answer: z.string().trim().optional(),
});

export function parsePlanReply(reply: string): Plan {
  return toPlan(readJson(reply, replySchema));
}

/** Reads the arguments of an agent's `submit`. `command` is the one that it says reproduces the fault. */
export function readInvestigatedPlan(input: unknown): { plan: Plan; command: string | undefined } {
  const given = validate(
    investigatedSchema,
    Object.fromEntries(Object.entries(Object(input)).filter(([, value]) => value !== null)),
  );
  if (!given.ok) throw new UnusableReply(`the plan is not valid (${given.message})`);

  const { cause, criteria, assumptions, notes, answer, summary, steps = [], ...rest } = given.value;
  const plan = toPlan({
    ...rest,
    steps,
    summary: summary || (answer ? 'The issue needs an answer, and no change.' : ''),
    cause: cause && { text: cause.text, lines: cause.lines ?? [] },
    criteria: criteria?.filter(Boolean),
    assumptions: assumptions?.filter(Boolean),
    notes: notes || undefined,
    answer: answer || undefined,
  });
  return { plan, command: cause?.reproduction || undefined };
}

function toPlan({
  questions,
  split,
  lessons,
  ...rest
}: z.infer<typeof replySchema> & Record<string, unknown>): Plan {
  const named = lessons.slice(0, LIMITS.planItems).map((id) => ({ id, text: '', isFollowed: true }));
  const plan = validate(planSchema, {
    ...rest,
    ...(named.length > 0 && { lessons: named }),
    questions: questions?.filter(Boolean),
    split: split ?? [],
  });
  if (!plan.ok) throw new UnusableReply(`the plan is not valid (${plan.message})`);

  const { steps, questions: asked, split: parts, answer } = plan.value;
  if (!answer && steps.length + asked.length + parts.length === 0) {
    throw new UnusableReply(
      'the plan has no steps',
      'the plan has no steps. Give steps, or ask what you need to know.',
    );
  }
  return plan.value;
}

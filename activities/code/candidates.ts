import type { Change, Reproducer } from '../../contracts/content.ts';
import type { Attempt } from '../../contracts/state.ts';
import type { Answer, CodeStepInput, ModelStepInput, StepInput } from '../../contracts/steps.ts';
import { count, oneLine, shorten } from '../../contracts/wording.ts';
import { runCommandChecks } from '../../lib/checks/commands.ts';
import { isTestFile } from '../../lib/checks/near-tests.ts';
import { asTestCheck } from '../../lib/checks/reproduction.ts';
import { applyEdits } from '../../lib/edit/apply.ts';
import { parseEdits } from '../../lib/edit/blocks.ts';
import type { WorkspaceContext } from '../../lib/environment/context.ts';
import { whyCommandsCannotRun } from '../../lib/environment/sandbox/probe.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { diffTrees, writeTree } from '../../lib/git/trees.ts';
import { parseRankReply, rankPrompt, readRunLine, reproducerPrompt } from '../../lib/prompts/candidates.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { normalise } from '../../lib/syntax/normalise.ts';
import { InputError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { loadChange } from '../../lib/tasks/changes.ts';
import { askModel } from '../common/ask.ts';
import { loadBrief } from '../common/brief.ts';
import { addEvent, mirrorOf, openBase, openWorkspaceContext, type Step } from '../common/step.ts';
import { openCodingJob, readablePatch } from './coding-job.ts';
import { editsRefused } from './edit-blocks.ts';

/** Returns the blob of a test that was seen to fail on the base, or of null where there can be none. */
export async function writeReproducer(step: Step, input: CodeStepInput): Promise<Answer> {
  const { blobs } = step.store;
  const { brief, paths } = await openCodingJob(step, input);
  const context = await openWorkspaceContext(step, input, paths).catch((error) =>
    error instanceof InputError ? undefined : Promise.reject(error),
  );
  if (!context || (await whyCommandsCannotRun(step.settings, context.mirror.repo)))
    return { result: await blobs.putJson(null) };

  await addEvent(step, 'step', 'Writing a test that reproduces the bug');
  return askModel(step, input, {
    name: 'reproduce',
    prompt: (tokens) => reproducerPrompt(brief, tokens),
    read: async (reply) =>
      blobs.putJson(/^\W*NONE\b/.test(reply) ? null : await tryOnBase(step, context, reply)),
  });
}

async function tryOnBase(step: Step, context: WorkspaceContext, reply: string): Promise<Reproducer | null> {
  const { mirror, base } = context;
  const { edits, problems, prose } = parseEdits(reply, (path) => base.entries.has(path));
  const command = readRunLine(prose);
  if (problems.length > 0) throw editsRefused(problems);
  if (!command || edits.length === 0 || edits.some(({ path }) => base.entries.has(path))) {
    throw new UnusableReply(
      'it must create a new file, change no other, and have a line that starts with RUN:',
    );
  }
  const applied = await applyEdits(base, edits);
  if (!applied.ok) throw editsRefused(applied.problems);

  const tree = await writeTree(mirror, base.treeish, applied.changes);
  const [run] = (await runCommandChecks(context, tree, [asTestCheck(context, command)])).runs;
  // Another test would lack the service too.
  if (!run || run.obstacle || run.causes?.some(({ kind }) => kind === 'service')) return null;
  if (run.status === 'passed')
    throw new UnusableReply('its test passes before any fix, so it does not reproduce the bug');
  if (run.status === 'skipped' || run.wasStopped)
    throw new UnusableReply(`its test does not run: ${run.summary}`);

  await addEvent(
    step,
    'note',
    `This fails on the base, and will judge the candidates: ${shorten(command, 200)}`,
  );
  return { command, patch: await step.store.blobs.put(await diffTrees(mirror, base.treeish, tree)) };
}

/** One attempt for each distinct tree, with the key under which it is voted on. Tests differ from sample to sample, so they are left out of the key. */
export async function normaliseCandidates(
  step: Step,
  { changes }: StepInput & { changes: string[] },
): Promise<Attempt[]> {
  const mirror = mirrorOf(step);
  const byTree = new Map<string, Required<Pick<Attempt, 'change' | 'ballot'>>>();
  for (const blob of changes) {
    const change = await loadChange(step.store, mirror, blob);
    const attempt = byTree.get(change.tree) ?? {
      change: blob,
      ballot: { key: await keyOf(await Snapshot.of(mirror, change.tree), change), samples: 0 },
    };
    attempt.ballot.samples += 1;
    byTree.set(change.tree, attempt);
  }

  const kinds = new Set([...byTree.values()].map(({ ballot }) => ballot.key)).size;
  await addEvent(
    step,
    'note',
    `${count(changes.length, 'sample')} came to ${count(kinds, 'distinct change')}.`,
  );
  return [...byTree.values()];
}

async function keyOf(tree: Snapshot, { files }: Change): Promise<string> {
  const code = files.filter(({ path }) => !isTestFile(path));
  const voting = code.length > 0 ? code : files;
  const texts = await tree.readTexts(voting.map(({ path }) => path));
  const parts: unknown[] = [];
  for (const { path, from } of voting) {
    const text = texts.get(path);
    const { mode, oid } = tree.entries.get(path) ?? {};
    parts.push([path, from, mode, text === undefined ? oid : await normalise(path, text)]);
  }
  return sha256(JSON.stringify(parts)).slice(0, 12);
}

/** Returns the one of the changes that the model thinks best. */
export async function rankCandidates(
  step: Step,
  input: ModelStepInput & { changes: string[] },
): Promise<Answer> {
  await addEvent(step, 'step', `Ranking ${input.changes.length} tied candidates`);
  const brief = await loadBrief(step, input, (await openBase(step, input)).base);
  const changes = await step.store.blobs.getEachJson<Change>(input.changes);
  const patches = await Promise.all(changes.map((change) => readablePatch(step, change)));

  return askModel(step, input, {
    name: 'rank',
    prompt: (tokens) => rankPrompt(brief, patches, tokens),
    async read(reply) {
      const { best, reason } = parseRankReply(reply, changes.length);
      if (reason) await addEvent(step, 'note', `The model broke the tie: ${shorten(oneLine(reason), 300)}`);
      return input.changes[best - 1] as string;
    },
  });
}

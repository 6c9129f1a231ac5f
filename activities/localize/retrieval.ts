import { setImmediate as yieldToHeartbeat } from 'node:timers/promises';
import type { ChosenFile, Plan } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ModelStepInput, StepInput } from '../../contracts/steps.ts';
import { count, shorten } from '../../contracts/wording.ts';
import { findModel } from '../../lib/config/models.ts';
import { isRegularFile } from '../../lib/git/snapshot.ts';
import { CHARACTERS_PER_TOKEN, estimateTokens } from '../../lib/model/tokens.ts';
import { feedbackText } from '../../lib/prompts/sections.ts';
import { Bm25 } from '../../lib/search/bm25.ts';
import { kindOf } from '../../lib/search/kinds.ts';
import { readableText } from '../../lib/system/encoding.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { promptRoom } from '../common/ask.ts';
import { loadBrief } from '../common/brief.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';

const LARGEST_RETRIEVED_FILE = 1024 * 1024;
/** Of the room that the issue and the feedback leave. The rest is for the instructions and the guide. */
const FILES_SHARE = 0.7;

/** With the right files given, the later stages show what a model can do when search is perfect. */
export async function takeGivenFiles(step: Step, input: StepInput): Promise<string> {
  const { base } = await openBase(step, input);
  const given = [...new Set(step.task.setup.files)];
  const missing = given.filter((path) => !base.entries.has(path));
  const message = `not in the repository: ${shorten(missing.join(', '), 500)}`;
  if (missing.length === given.length)
    throw new BlockingError('files-not-found', `The given files are ${message}`, 'Edit the file list.');
  if (missing.length > 0) await addEvent(step, 'note', `Left out, because they are ${message}`);

  const files = given
    .filter((path) => base.entries.has(path))
    .map((path) => ({ path, reason: 'Given with the task' }));
  return step.store.blobs.putJson<ChosenFile[]>(files);
}

/** Plain BM25 over the source files, best first, for as long as they fit in the token limit. */
export async function retrieveFiles(step: Step, input: ModelStepInput): Promise<string> {
  const { settings, store } = step;
  await addEvent(step, 'step', 'Retrieving files by BM25');
  const { base } = await openBase(step, input);
  const brief = await loadBrief(step, input, base);

  const readable = [...base.entries.values()].filter(
    (entry) => isRegularFile(entry) && entry.size <= LARGEST_RETRIEVED_FILE,
  );
  const sources = readable.filter(({ path }) => kindOf(path) === 'source');
  const query = [brief.issue.title, brief.issue.description, feedbackText(brief)].join('\n');
  const index = new Bm25<string>(query);
  for await (const { path, bytes } of base.readMany(sources.length > 0 ? sources : readable)) {
    const text = readableText(bytes);
    if (text !== undefined) index.add(path, `${path}\n${text}`);
    await yieldToHeartbeat();
  }

  const model = findModel(settings, input.model, 'code');
  const tokens = Math.min(
    settings.config.strategies.bm25.tokens,
    model ? (promptRoom(model, input) - estimateTokens(query)) * FILES_SHARE : Number.POSITIVE_INFINITY,
  );
  let left = tokens * CHARACTERS_PER_TOKEN;
  const files: ChosenFile[] = [];
  for (const { key: path, score } of index.rank().slice(0, LIMITS.files)) {
    left -= base.entries.get(path)?.size ?? 0;
    if (score === 0 || (left < 0 && files.length > 0)) break;
    files.push({ path, reason: `Rank ${files.length + 1} by BM25` });
  }
  return store.blobs.putJson(files);
}

export async function planFromFiles({ store, task }: Step, { live }: StepInput): Promise<string> {
  const files = await store.revisions.require(task.id, 'files', live);
  return store.blobs.putJson<Plan>({
    summary: `Resolve the issue in one request, which shows the model ${count(files.length, 'file')}. No model wrote this plan.`,
    steps: files.map(({ path }) => ({
      path,
      action: 'modify',
      change: 'Change it only if the issue needs that.',
    })),
    questions: [],
    split: [],
  });
}

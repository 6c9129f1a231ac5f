import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { shorten } from '../../contracts/wording.ts';
import { findModel } from '../config/models.ts';
import type { Snapshot } from '../git/snapshot.ts';
import { filesPrompt, parseFilesReply } from '../prompts/files.ts';
import { feedbackText } from '../prompts/sections.ts';
import { type Candidate, fromSearch, issueQuery, shortlist } from '../search/shortlist.ts';
import { readableText } from '../text/encoding.ts';
import { askModel } from './ask.ts';
import { loadBrief } from './brief.ts';
import { openBase, type Step, tell } from './step.ts';

export async function localizeFiles(step: Step, input: ModelStepInput): Promise<Answer> {
  const { store, task } = step;
  await tell(step, 'step', 'Looking for the files that matter');

  const { base } = await openBase(step, input);
  const brief = await loadBrief(step, input, base);
  const query = issueQuery(brief.issue, feedbackText(brief));
  const found = await shortlist(base, query);

  if (!findModel(step.settings, input.model)) {
    await tell(step, 'note', 'No model is configured, so these files come from search alone.');
    return { result: await store.blobs.putJson(fromSearch(found)) };
  }

  const candidates = await withText(base, found);
  const previous = (await store.revisions.latest(task.id, 'files'))?.content;
  return askModel(step, input, {
    name: 'files',
    prompt: (tokens) => filesPrompt({ ...brief, candidates, query, previous }, tokens),
    async read(reply) {
      const { files, missing } = parseFilesReply(reply, (path) => base.entries.has(path));
      if (missing.length > 0) {
        await tell(step, 'note', `Left out, because they do not exist: ${shorten(missing.join(', '), 500)}`);
      }
      return store.blobs.putJson(files);
    },
  });
}

async function withText(base: Snapshot, candidates: Candidate[]): Promise<{ path: string; text: string }[]> {
  const files: { path: string; text: string }[] = [];
  for await (const { path, bytes } of base.readMany(
    candidates.flatMap(({ path }) => base.entries.get(path) ?? []),
  )) {
    files.push({ path, text: readableText(bytes) ?? '' });
  }
  return files;
}

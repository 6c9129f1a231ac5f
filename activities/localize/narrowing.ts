import type { ChosenFile } from '../../contracts/content.ts';
import type { Answer, ModelStepInput } from '../../contracts/steps.ts';
import { type Outlined, outlinesPrompt, parseSymbolsReply, treePrompt } from '../../lib/prompts/narrowing.ts';
import { UnusableReply } from '../../lib/prompts/replies.ts';
import { openCorpus } from '../../lib/search/index/corpus.ts';
import { KINDS } from '../../lib/search/kinds.ts';
import { locate, top } from '../../lib/search/locate.ts';
import { existingSymbols, findDefinitions } from '../../lib/syntax/definitions.ts';
import { askModel } from '../common/ask.ts';
import { loadBrief, textsForPrompt } from '../common/brief.ts';
import { addEvent, openBase, type Step } from '../common/step.ts';
import { readChosenFiles, withFeedback } from './shortlist.ts';

/** In a tree that is too large to show, this many of the best search results are always kept. */
const KEPT_BY_SEARCH = 50;

export async function pickFromTree(step: Step, input: ModelStepInput): Promise<Answer> {
  await addEvent(step, 'step', "Choosing files from the repository's tree");
  const { mirror, base } = await openBase(step, input);
  const brief = await loadBrief(step, input, base);
  const corpus = await openCorpus(mirror, step.settings.home, input.baseCommit);

  const likely = (await locate(mirror, corpus, withFeedback(brief), top(KEPT_BY_SEARCH))).flatMap(
    ({ path, tests }) => [path, ...tests],
  );
  const rest = corpus.files
    .filter(({ kind }) => kind !== 'foreign')
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
  const paths = [...new Set([...likely, ...rest.map(({ path }) => path)])];

  return askModel(step, input, {
    name: 'files',
    prompt: (tokens) => treePrompt(brief, paths, tokens),
    read: async (reply) => step.store.blobs.putJson(await readChosenFiles(step, base, reply)),
  });
}

export async function pickFromOutlines(
  step: Step,
  input: ModelStepInput & { files: string },
): Promise<Answer> {
  const { blobs } = step.store;
  const { base } = await openBase(step, input);
  const chosen = await blobs.getJson<ChosenFile[]>(input.files);
  const texts = await textsForPrompt(
    base,
    chosen.map(({ path }) => path),
  );
  const files: (ChosenFile & Outlined)[] = [];
  for (const file of chosen) {
    const text = texts.get(file.path) ?? '';
    files.push({ ...file, text, definitions: await findDefinitions(file.path, text) });
  }
  if (files.every(({ definitions }) => definitions.length === 0)) return { result: input.files };

  await addEvent(step, 'step', 'Choosing definitions from the outlines');
  const brief = await loadBrief(step, input, base);
  return askModel(step, input, {
    name: 'symbols',
    prompt: (tokens) => outlinesPrompt(brief, files, tokens),
    read(reply) {
      const picks = parseSymbolsReply(reply);
      const kept = files.flatMap(({ path, reason, definitions }): ChosenFile[] => {
        const pick = picks.find((other) => other.path === path);
        return pick ? [{ path, reason, symbols: existingSymbols(pick.symbols, definitions) }] : [];
      });
      if (kept.length === 0) throw new UnusableReply('it names none of the files that were shown');
      return blobs.putJson(kept);
    },
  });
}

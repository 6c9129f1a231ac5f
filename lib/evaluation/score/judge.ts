import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { requireModel } from '../../config/models.ts';
import type { Settings } from '../../config/settings.ts';
import { complete } from '../../model/client.ts';
import { UnusableReply } from '../../prompts/replies.ts';
import { readSimilarity, similarityPrompt } from '../../prompts/similarity.ts';
import { BlockingError, messageOf, TransientError } from '../../system/errors.ts';
import { sha256 } from '../../system/hash.ts';
import type { Instance } from '../input/dataset.ts';
import type { Warn } from '../input/rows.ts';

const TRIES = 4;
/** Fewer than a token has, which leaves room for the reply. */
const CHARACTERS_PER_TOKEN = 2;

/** Gives a score from 1 to 4, or nothing if the model gave none. */
export type Judge = (instance: Instance, patch: string) => Promise<number | undefined>;

/** Scores are kept in HULA's folder, so that scoring again costs nothing. */
export function openJudge(settings: Settings, name: string, warn: Warn): Judge {
  const model = requireModel(settings, name);
  const folder = join(settings.home, 'judgements');
  let hasGivenUp = false;

  return async ({ instance_id: id, problem_statement: issue, patch: reference }, candidate) => {
    const prompt = similarityPrompt(
      { issue, reference, candidate },
      model.contextTokens * CHARACTERS_PER_TOKEN,
    );
    const file = join(folder, sha256(JSON.stringify([model.baseUrl, model.model, prompt])));
    const stored = existsSync(file) && Number(await readFile(file, 'utf8'));
    if (stored || hasGivenUp) return stored || undefined;

    for (let tries = 1; ; tries++) {
      try {
        const reply = await complete({ model, prompt, wantsJson: true, taskId: 'evaluation', step: 'judge' });
        const score = readSimilarity(reply.text);
        await mkdir(folder, { recursive: true, mode: 0o700 });
        await writeFile(file, String(score));
        return score;
      } catch (error) {
        const mayPass = error instanceof TransientError || error instanceof UnusableReply;
        if (mayPass && tries < TRIES) {
          if (error instanceof TransientError) await sleep(error.retryAfterMs ?? 500 * 2 ** tries);
          continue;
        }
        hasGivenUp =
          error instanceof BlockingError && /auth|quota|not-found|unavailable/.test(error.blocked.code);
        warn(
          `${id}: the judge gave no score${hasGivenUp ? ', and is not asked again' : ''}: ${messageOf(error)}`,
        );
        return undefined;
      }
    }
  };
}

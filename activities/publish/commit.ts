import type { Approval } from '../../contracts/state.ts';
import { oneLine } from '../../contracts/wording.ts';
import { maskOfTask } from '../../lib/evidence/secrets-of-task.ts';
import type { Mirror } from '../../lib/git/mirror.ts';
import { isOnRemote } from '../../lib/git/reachable.ts';
import { GitFailure } from '../../lib/git/run.ts';
import { commitTree, type NewCommit } from '../../lib/git/trees.ts';
import { commitMessage, type Published } from '../../lib/integrations/pull-requests/text.ts';
import { BlockingError } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { restoreChange } from '../../lib/tasks/changes.ts';
import { addEvent, type Step } from '../common/step.ts';

const FOR_SIGNING = ['HOME', 'GNUPGHOME', 'SSH_AUTH_SOCK', 'XDG_RUNTIME_DIR'];

/**
 * The commit of an approved revision. Tries with the same settings get the same one, even signed, or
 * there would be two branches. Changed settings make a new one, unless the earlier one reached the remote.
 */
export async function commitApproved(
  step: Step,
  mirror: Mirror,
  { revision, at }: Approval,
  approved: Published,
  action?: string,
): Promise<string> {
  const { store, settings, task } = step;
  const { author, publishing } = settings.config;
  const { tree, parents } = approved.code;
  for (const parent of parents) await mirror.ensureCommit(parent);
  await restoreChange(store, mirror, approved.code);

  const mask = await maskOfTask(store, task.id);
  const message = mask(commitMessage(publishing.commit, approved, action)) + (await signOff(step));
  const made = await makeCommit(step, mirror, { tree, parents, message, author, time: at });
  const key = `commit:${revision}`;
  const recipe = sha256(JSON.stringify([message, author, publishing.signing]));
  const current = await store.claims.setIfAbsent(task.id, `${key}:${recipe}`, made.object);
  const tried = await store.claims.setIfAbsent(task.id, key, current);
  const restore = async (object: string): Promise<string> =>
    object === made.object
      ? made.commit
      : mirror.text(['hash-object', '-t', 'commit', '-w', '--stdin'], {
          input: Buffer.from(object, 'base64'),
        });

  if (tried !== current) {
    const earlier = await restore(tried);
    if (await isOnRemote(mirror, earlier)) return earlier;
    await store.claims.replace(task.id, key, current);
  }
  return restore(current);
}

/** A last trailer. DCO checks compare it with the commit's author, whose address must have a full domain. */
async function signOff(step: Step): Promise<string> {
  const { author, publishing } = step.settings.config;
  if (!publishing.signOff) return '';
  if (!/@.+\..+/.test(author.email))
    await addEvent(
      step,
      'note',
      `The commit is signed off as ${author.email}, which DCO checks refuse as an address. Set author.email in hula.yml.`,
    );
  return `Signed-off-by: ${author.name} <${author.email}>\n`;
}

async function makeCommit(
  { settings }: Step,
  mirror: Mirror,
  fields: NewCommit,
): Promise<{ commit: string; object: string }> {
  const { inherited, config } = settings;
  const env = Object.fromEntries(
    FOR_SIGNING.flatMap((name) => (inherited[name] ? [[name, inherited[name]]] : [])),
  );
  const signing = config.publishing.signing && { ...config.publishing.signing, env };
  const commit = await commitTree(mirror, { ...fields, signing }).catch((error) => {
    if (!signing || !(error instanceof GitFailure)) throw error;
    throw new BlockingError(
      'signing-failed',
      `The commit could not be signed: ${oneLine(error.message)}`,
      'Check publishing.signing, and that its key needs no passphrase.',
    );
  });
  return { commit, object: (await mirror.bytes(['cat-file', 'commit', commit])).toString('base64') };
}
